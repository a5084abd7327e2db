"""What `seqa push` uploads: a dataset, a model or a metric, and nothing else that lies in its folder."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import seqa_datasets
from seqa_bench.models.saved import ADAPTER_SETTINGS
from seqa_core.errors import SeqaError
from seqa_core.hub import publish
from seqa_core.model_card import model_card
from seqa_core.notes import log
from seqa_core.writes import CARD, MANIFEST, card_is_edited, own_files, read_manifest
from seqa_metrics.registration import MODULE_NAMES, MODULES_FOLDER

_SPACE_NOTE = "\nThis module needs the `seqa` toolkit, installed from its source repository.\n"
_PIXELS_NOTE = (
    "The images go up without metadata. Text burned into their pixels, and the text of questions and answers, "
    "is yours to check."
)
_UNNAMED_DATA = "the author's own data"


def push(what: str | Path, repo_id: str, public: bool = False, keep: Sequence[str] = ()) -> str:
    """Publish to the Hugging Face Hub.

    Args:
        what: A dataset's, model's or run's folder, or a metric's name.
        repo_id: The repository, which is made if need be.
        public: Whether anyone may see it.
        keep: For a format 1 folder of your own data, columns to send although they may identify a patient.

    Returns:
        The repository's address.

    Example:
        `push("seqa/demo", "me/demo")`
    """
    folder = Path(what)
    if read_manifest(folder, "run"):
        folder = folder / "model"
    dataset = read_manifest(folder, "dataset")
    if dataset.get("format_version") == 1:
        return _push_format_1_dataset(folder, repo_id, public, keep)
    if keep:
        raise SeqaError(f"--keep would have no effect: {what} is no dataset folder of format 1. Leave it out.")
    if dataset:
        log.warning(_PIXELS_NOTE)
        return publish(own_files(folder, dataset), repo_id, "dataset", public)
    if (manifest := read_manifest(folder, "model")) and "card" in manifest:
        return publish(_model_files(folder, manifest), repo_id, "model", public)
    if folder.name in MODULE_NAMES:
        return publish(_metric_files(folder.name, repo_id), repo_id, "space", public)
    raise SeqaError(f"{what} is not a dataset or model that seqa wrote (with a {MANIFEST}), nor a metric's name.")


def _push_format_1_dataset(folder: Path, repo_id: str, public: bool, keep: Sequence[str]) -> str:
    """It holds the user's files as they were, so a copy is built and sent in its place."""
    corpus = seqa_datasets.read(folder, keep=keep)
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "dataset")
        seqa_datasets.write_folder(corpus, copy)
        files = own_files(copy, read_manifest(copy, "dataset"))
        if corpus.about.may_identify or keep:
            log.info(f"A new card goes up too. To edit it first, run `seqa build {folder} --out NEW`, and push NEW.")
        elif (folder / CARD).is_file():
            files[CARD] = folder / CARD
        log.warning(_PIXELS_NOTE)
        return publish(files, repo_id, "dataset", public)


def _model_files(folder: Path, manifest: dict[str, Any]) -> dict[str, Path | bytes]:
    files: dict[str, Path | bytes] = dict(own_files(folder, manifest))
    about = manifest["card"].get("about") or {}
    # Earlier releases named a user's data after its file, and did not record whether that may identify.
    if about.get("licence") == "unknown" and about.get("may_identify", True):
        card = manifest["card"] | {"about": about | {"name": _UNNAMED_DATA}}
        manifest = manifest | {"dataset": _UNNAMED_DATA, "card": card}
        files[MANIFEST] = json.dumps(manifest, indent=2).encode()
    if ADAPTER_SETTINGS in files:
        adapter = json.loads((folder / ADAPTER_SETTINGS).read_bytes())
        base = Path(adapter["base_model_name_or_path"])
        if base.is_absolute():  # A local path says nothing to others, and may say too much about its owner.
            log.warning(f"The adapter's base model is a local folder. Only its name, {base.name}, goes up.")
            files[ADAPTER_SETTINGS] = json.dumps(adapter | {"base_model_name_or_path": base.name}, indent=2).encode()
    if not card_is_edited(folder, manifest):
        files[CARD] = model_card(manifest["card"] | _run_results(folder, manifest)).encode()
    return files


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
