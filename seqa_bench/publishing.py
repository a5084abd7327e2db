"""What `seqa push` uploads: a dataset, a model or a metric, and nothing else that lies in its folder."""

import json
from pathlib import Path

from seqa_core.errors import SeqaError
from seqa_core.hub import publish
from seqa_core.model_card import model_card
from seqa_core.writes import MANIFEST, own_files, read_manifest
from seqa_metrics.registration import MODULE_NAMES, MODULES_FOLDER

_SPACE_NOTE = "\nThis module needs the `seqa` toolkit, installed from its source repository.\n"


def push(what: str | Path, repo_id: str, public: bool = False) -> str:
    """`what` is a dataset's, model's or run's folder, or a metric's name. Returns the repository's address."""
    folder = Path(what)
    if read_manifest(folder, "run"):
        folder = folder / "model"
    if manifest := read_manifest(folder, "dataset"):
        return publish(own_files(folder, manifest), repo_id, "dataset", public)
    if (manifest := read_manifest(folder, "model")) and "card" in manifest:
        card = model_card(manifest["card"] | _run_results(folder, manifest))
        return publish({**own_files(folder, manifest), "README.md": card.encode()}, repo_id, "model", public)
    if folder.name in MODULE_NAMES:
        return publish(_metric_files(folder.name, repo_id), repo_id, "space", public)
    raise SeqaError(f"{what} is not a dataset or model that seqa wrote (with a {MANIFEST}), nor a metric's name.")


def _run_results(folder: Path, manifest: dict) -> dict[str, object]:
    """The test scores beside a run's model, if they are this model's."""
    path = folder.resolve().parent / "scores.json"
    scores = json.loads(path.read_bytes()) if path.is_file() else {}
    if not scores.get("model_key") or scores["model_key"] != manifest.get("key"):
        return {}
    names = ("accuracy", "accuracy_open", "accuracy_closed", "balanced_yes_no", "tar_sc", "inconsistent")
    results = {f"test {name} ({scores['scorer']})": scores[name] for name in names if scores[name] is not None}
    return {"results": manifest["card"]["results"] | results}


def _metric_files(name: str, repo_id: str) -> dict[str, Path | bytes]:
    """`evaluate.load` looks for a script with the Space's own name."""
    card = (MODULES_FOLDER / name / "README.md").read_text(encoding="utf-8").replace("---\n", "---\nsdk: static\n", 1)
    return {
        f"{repo_id.rpartition('/')[2]}.py": MODULES_FOLDER / name / f"{name}.py",
        "README.md": (card + _SPACE_NOTE).encode(),
        "index.html": f'<!doctype html><p>An <code>evaluate</code> module: <a href="README.md">{name}</a>.'.encode(),
    }
