"""Writes that either finish or leave what was there."""

import os
import shutil
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import orjson
from filelock import FileLock

from seqa_core.cache import cache_folder, digest, file_digest
from seqa_core.errors import SeqaError
from seqa_core.notes import log

MANIFEST = "seqa.json"
CARD = "README.md"
NEW_CARD = "README.new.md"
"""Where our fresh card goes if the user edited theirs."""
OLD_CARD = "README.old.md"
"""Where a card goes that may or may not have been edited."""
FORMAT_VERSIONS = {"dataset": 3}
"""The newest format that we read, by kind of folder. The other kinds have format 1."""


@contextmanager
def replacing_file(path: Path) -> Iterator[Path]:
    """Write a file beside its place, and swap it in if the block finishes.

    Args:
        path: The file to make or replace. Its folder is made if need be.

    Yields:
        The path to write. Close it before the block ends: Windows cannot move an open file.

    Example:
        `with replacing_file(Path("notes.txt")) as draft: draft.write_bytes(b"Whole")`
    """
    if path.is_dir():
        raise SeqaError(f"{path} is a folder. Give the name of a file to write.")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.{path.name}")
    try:
        yield draft
        with _explaining_refusal(path):
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, value: object) -> None:
    """Write indented JSON in UTF-8, whole or not at all.

    Args:
        path: The file.
        value: What to write. Anything that JSON has no form for, such as a path, is written as text.

    Example:
        `write_json(Path("scores.json"), {"accuracy": 0.5})`
    """
    options = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE | orjson.OPT_NON_STR_KEYS
    with replacing_file(path) as draft:
        draft.write_bytes(orjson.dumps(value, default=str, option=options))


def write_manifest(folder: Path, kind: str, facts: Mapping[str, Any]) -> None:
    """Mark a folder as ours, and record what it holds.

    Args:
        folder: The folder.
        kind: What it is, such as `dataset`, `model` or `run`.
        facts: What else to record. The format is 1 unless these give a `format_version`.

    Example:
        `write_manifest(Path("out"), "run", {"stages": []})`
    """
    write_json(folder / MANIFEST, {"kind": kind, "format_version": 1, **facts})


def read_manifest(folder: Path, kind: str) -> dict[str, Any]:
    """Read what a folder of ours records. A damaged manifest, or one of a newer format, is refused.

    Args:
        folder: Any path.
        kind: The kind of folder that is wanted.

    Returns:
        The manifest, or an empty dictionary if the path is not a folder of this kind.

    Example:
        `read_manifest(Path("seqa/demo"), "dataset")["splits"]`
    """
    path = folder / MANIFEST
    if not path.is_file():
        return {}
    try:
        manifest = orjson.loads(path.read_bytes())
    except orjson.JSONDecodeError as error:
        raise SeqaError(f"{path} is damaged ({error}). Restore it, or make the folder again elsewhere.") from None
    if not isinstance(manifest, dict) or manifest.get("kind") != kind:
        return {}
    if manifest.get("format_version", 0) > FORMAT_VERSIONS.get(kind, 1):
        raise SeqaError(f"{folder} was written by a newer release of seqa. Upgrade seqa to open it.")
    return manifest


def own_files(folder: Path, manifest: Mapping[str, Any]) -> dict[str, Path]:
    """The files that we wrote in a folder. One that is missing, or is a link to a file elsewhere, is refused.

    Args:
        folder: A folder of ours.
        manifest: Its manifest.

    Returns:
        Each file's path, by its name in the folder. Names have forward slashes on every platform.

    Example:
        `own_files(folder, read_manifest(folder, "model"))["config.json"]`
    """
    files = {name: folder / name for name in (MANIFEST, *manifest.get("files", ())) if name != NEW_CARD}
    for path in files.values():
        if not path.is_file() or not path.resolve().is_relative_to(folder.resolve()):
            raise SeqaError(f"{path} is missing, or lies outside {folder}. Make the folder again.")
    return files


def card_is_edited(folder: Path, manifest: Mapping[str, Any]) -> bool:
    """Whether a folder's card differs from the one that we wrote for it.

    Args:
        folder: A folder of ours.
        manifest: Its manifest. If that does not record our card, the result is false.

    Example:
        `card_is_edited(folder, read_manifest(folder, "dataset"))`
    """
    written = manifest.get("card_digest")
    return written is not None and (folder / CARD).is_file() and file_digest(folder / CARD) != written


def check_writable(folder: Path, kind: str) -> None:
    """Refuse an output folder that holds anything but an earlier result of the same kind.

    Args:
        folder: The folder to be written, which need not exist.
        kind: What is to be written there.

    Example:
        `check_writable(Path("out"), "dataset")`
    """
    occupied = folder.exists() and (not folder.is_dir() or any(folder.iterdir()))
    if occupied and not read_manifest(folder, kind):
        raise SeqaError(f"{folder} exists and is not a {kind} folder that seqa wrote. Choose a new or empty folder.")
    check_parent(folder)


def check_parent(path: Path) -> None:
    """Fail now, and not after the work, if nothing can be written beside a path.

    Args:
        path: A file or folder to be written. Its nearest folder that exists is checked.

    Example:
        `check_parent(Path("results/predictions.jsonl"))`
    """
    parent = next(parent for parent in path.resolve().parents if parent.exists())
    if not os.access(parent, os.W_OK):
        raise SeqaError(f"{parent} is read-only, so {path} cannot be written. Choose another place.")


def folder_lock(folder: Path) -> FileLock:
    """The lock that makes commands take turns at one output folder.

    Args:
        folder: The folder, which need not exist. The lock's own file is in the cache, so the folder can be replaced.

    Returns:
        A lock to hold in a `with` block.

    Example:
        `with folder_lock(Path("out")): ...`
    """
    name = os.path.normcase(folder.resolve())  # On Windows, `Out` and `out` are one folder.
    return FileLock(cache_folder("locks") / digest(name))


@contextmanager
def replacing_folder(
    folder: Path, kind: str, facts: Mapping[str, Any], refresh_card: Callable[[Path, Path], None] | None = None
) -> Iterator[Path]:
    """Write a folder beside its place, and swap it in if the block finishes.

    Files that the user added to the old folder are kept, and so is a card that they edited.

    Args:
        folder: A new or empty folder, or an earlier result of the same kind.
        kind: What it is, such as `dataset` or `model`.
        facts: What the manifest records. They are read when the block ends, so the block may add to them.
        refresh_card: Called with the paths of an edited card and of the new one, to bring the first up to date.

    Yields:
        An empty folder to fill. Close its files before the block ends: Windows cannot move an open file.

    Example:
        `with replacing_folder(Path("out"), "export", {}) as draft: (draft / "test.json").write_bytes(b"[]")`
    """
    check_writable(folder, kind)
    folder = folder.resolve()
    draft = folder.with_name(f".{folder.name}.seqa-draft")
    old = folder.with_name(f".{folder.name}.seqa-old")
    with folder_lock(folder):
        _finish_swap(old, folder, kind)  # An earlier command may have been killed halfway.
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        try:
            yield draft
            if (draft / CARD).is_file():
                facts = {**facts, "card_digest": file_digest(draft / CARD)}
                _keep_edited_card(folder, draft, kind, refresh_card)
            write_manifest(draft, kind, {**facts, "files": sorted(_file_names(draft) - {OLD_CARD})})
            if folder.exists():
                with _explaining_refusal(folder):
                    folder.rename(old)
            draft.rename(folder)
        finally:
            _finish_swap(old, folder, kind)
            shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def _explaining_refusal(path: Path) -> Iterator[None]:
    """Windows refuses to replace an open file, or a folder that holds one, with a message that names our draft."""
    try:
        yield
    except PermissionError as error:
        fix = "If another program, such as a spreadsheet, has it open, close that and try again."
        raise PermissionError(f"{path} cannot be replaced ({error.strerror}), and is unchanged. {fix}") from None


def _keep_edited_card(folder: Path, draft: Path, kind: str, refresh: Callable[[Path, Path], None] | None) -> None:
    manifest = read_manifest(folder, kind)
    if card_is_edited(folder, manifest):
        (draft / CARD).rename(draft / NEW_CARD)
        shutil.copyfile(folder / CARD, draft / CARD)
        if refresh:
            refresh(draft / CARD, draft / NEW_CARD)
        log.warning(f"Your edited {folder / CARD} is kept, and may be out of date. The new card is {NEW_CARD}.")
    elif "card_digest" not in manifest and (folder / CARD).is_file():
        shutil.copyfile(folder / CARD, draft / OLD_CARD)
        log.info(f"An earlier release wrote {folder / CARD}. In case you edited it, it is kept as {OLD_CARD}.")


def _finish_swap(old: Path, folder: Path, kind: str) -> None:
    """Move the user's files from the old folder to the new, and delete the old. With no new one, put it back."""
    if not old.exists():
        return
    if not folder.exists():
        old.rename(folder)
        return
    if manifest := read_manifest(old, kind):
        added_by_user = _file_names(old) - {MANIFEST, *manifest.get("files", ())}
        for name in added_by_user:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (old / name).replace(folder / name)
    shutil.rmtree(old)


def _file_names(folder: Path) -> set[str]:
    """The names of all files and links in a folder, at any depth."""
    paths = folder.rglob("*")
    return {path.relative_to(folder).as_posix() for path in paths if path.is_symlink() or not path.is_dir()}
