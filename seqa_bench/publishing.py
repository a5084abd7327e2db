"""What `seqa push` uploads: a dataset, a model or a metric, and nothing else that lies in its folder."""

import json
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import seqa_datasets
from seqa_bench.models.saved import ADAPTER_SETTINGS
from seqa_core.cache import cache_folder
from seqa_core.errors import SeqaError
from seqa_core.hub import check_destination, publish
from seqa_core.model_card import model_card
from seqa_core.notes import log
from seqa_core.writes import CARD, MANIFEST, card_is_edited, own_files, read_manifest
from seqa_datasets.card import refresh_configs
from seqa_datasets.folder import FIRST_FORMAT, write_hub_folder
from seqa_metrics.registration import MODULE_NAMES, MODULES_FOLDER

_SPACE_NOTE = "\nThis module needs the `seqa` toolkit, installed from its source repository.\n"
_PIXELS_NOTE = (
    "The images go up without metadata. Text burned into their pixels, and the text of questions and answers, "
    "is yours to check."
)
_UNNAMED_DATA = "the author's own data"
_CARD_SCORES = ("accuracy", "accuracy_open", "accuracy_closed", "balanced_yes_no", "tar_sc", "inconsistent")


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
    if keep and dataset.get("format_version") != FIRST_FORMAT:
        raise SeqaError(f"--keep would have no effect: {what} is no dataset folder of format 1. Leave it out.")
    if dataset:
        return _push_dataset(folder, dataset, repo_id, public, keep)
    model = read_manifest(folder, "model")
    if "card" in model:
        return publish(_model_files(folder, model), repo_id, "model", public)
    if folder.name in MODULE_NAMES:
        return push_metric(folder.name, repo_id, public)
    raise SeqaError(f"{what} is not a dataset or model that seqa wrote (with a {MANIFEST}), nor a metric's name.")


def push_metric(name: str, repo_id: str, public: bool = False) -> str:
    """Publish one of our `evaluate` modules as a static Space.

    Args:
        name: The metric, such as `tar_sc`.
        repo_id: The Space, which is made if need be.
        public: Whether anyone may see it.

    Returns:
        The Space's address.

    Example:
        `push_metric("tar_sc", "me/tar_sc")`
    """
    card = (MODULES_FOLDER / name / CARD).read_text(encoding="utf-8")
    card = card.replace("---\n", "---\nsdk: static\n", 1) + _SPACE_NOTE
    page = f'<!doctype html><p>An <code>evaluate</code> module: <a href="README.md">{name}</a>.'
    script_name = repo_id.rpartition("/")[2] + ".py"  # `evaluate.load` looks for a script with the Space's own name.
    files: dict[str, Path | bytes] = {
        script_name: MODULES_FOLDER / name / f"{name}.py",
        CARD: card.encode(),
        "index.html": page.encode(),
    }
    return publish(files, repo_id, "space", public)


def _push_dataset(folder: Path, manifest: dict[str, Any], repo_id: str, public: bool, keep: Sequence[str]) -> str:
    check_destination(repo_id, "dataset", public)  # Packing a large dataset takes minutes.
    is_first_format = manifest["format_version"] == FIRST_FORMAT
    if not is_first_format:
        own_files(folder, manifest)  # This refuses a folder with a link to a file elsewhere.
    corpus = seqa_datasets.read(folder, keep=keep)
    # The first format did not record edits, so its card is taken to be edited, unless it may name a patient.
    keeps_card = card_is_edited(folder, manifest) or (is_first_format and (folder / CARD).is_file())
    if corpus.about.may_identify or keep:
        keeps_card = False
        log.info(f"A new card goes up too. To edit it first, run `seqa build {folder} --out NEW`, and push NEW.")
    log.warning(_PIXELS_NOTE)
    # The system's temporary folder is often in memory, and too small for a copy of the images.
    with tempfile.TemporaryDirectory(dir=cache_folder("uploads")) as scratch:
        if is_first_format:  # It holds the user's files as they were, so a clean copy is sent in its place.
            seqa_datasets.write_folder(corpus, Path(scratch, "clean"))
            corpus = seqa_datasets.read(Path(scratch, "clean"))
        upload = Path(scratch, "upload")
        write_hub_folder(corpus, upload)
        files = own_files(upload, read_manifest(upload, "dataset"))
        if keeps_card:
            files[CARD] = Path(shutil.copyfile(folder / CARD, Path(scratch, CARD)))
            refresh_configs(files[CARD], upload / CARD)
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


def _run_results(folder: Path, manifest: dict[str, Any]) -> dict[str, object]:
    """The test scores beside a run's model, if they are this model's."""
    path = folder.resolve().parent / "scores.json"
    if not path.is_file():
        return {}
    scores = json.loads(path.read_bytes())
    if not scores.get("model_key") or scores["model_key"] != manifest.get("key"):
        return {}
    results = {f"test {name} ({scores['scorer']})": scores[name] for name in _CARD_SCORES if scores[name] is not None}
    return {"results": manifest["card"]["results"] | results}
