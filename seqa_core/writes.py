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
CARD, NEW_CARD, OLD_CARD = "README.md", "README.new.md", "README.old.md"
FORMAT_VERSIONS = {"dataset": 3}
"""The newest format that we read, by kind of folder. The other kinds have format 1."""


@contextmanager
def replacing_file(path: Path) -> Iterator[Path]:
    """Yield a path to write; it takes the place of `path` if the block finishes."""
    if path.is_dir():
        raise SeqaError(f"{path} is a folder. Give the name of a file to write.")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, value: object) -> None:
    options = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE | orjson.OPT_NON_STR_KEYS
    with replacing_file(path) as draft:
        draft.write_bytes(orjson.dumps(value, default=str, option=options))


def write_manifest(folder: Path, kind: str, facts: Mapping[str, Any]) -> None:
    """Mark a folder as ours, and record what it holds."""
    write_json(folder / MANIFEST, {"kind": kind, "format_version": 1, **facts})


def read_manifest(folder: Path, kind: str) -> dict[str, Any]:
    """The manifest of a folder of this kind; empty for any other path."""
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
    """The files that we wrote in a folder, by their names in it."""
    files = {name: folder / name for name in (MANIFEST, *manifest.get("files", ())) if name != NEW_CARD}
    for path in files.values():
        if not path.is_file() or not path.resolve().is_relative_to(folder.resolve()):
            raise SeqaError(f"{path} is missing, or lies outside {folder}. Make the folder again.")
    return files


def card_is_edited(folder: Path, manifest: Mapping[str, Any]) -> bool:
    """Whether the folder's card differs from the one that we wrote for it."""
    written = manifest.get("card_digest")
    return written is not None and (folder / CARD).is_file() and file_digest(folder / CARD) != written


def check_writable(folder: Path, kind: str) -> None:
    """Refuse a folder that holds anything but an earlier result of the same kind."""
    occupied = folder.exists() and (not folder.is_dir() or any(folder.iterdir()))
    if occupied and not read_manifest(folder, kind):
        raise SeqaError(f"{folder} exists and is not a {kind} folder that seqa wrote. Choose a new or empty folder.")
    check_parent(folder)


def check_parent(path: Path) -> None:
    """Fail now, not after the work, if nothing can be written beside this path."""
    parent = next(parent for parent in path.resolve().parents if parent.exists())
    if not os.access(parent, os.W_OK):
        raise SeqaError(f"{parent} is read-only, so {path} cannot be written. Choose another place.")


def folder_lock(folder: Path) -> FileLock:
    """The lock that makes commands take turns at one output folder."""
    return FileLock(cache_folder("locks") / digest(folder.resolve()))


@contextmanager
def replacing_folder(
    folder: Path, kind: str, facts: Mapping[str, Any], refresh_card: Callable[[Path, Path], None] | None = None
) -> Iterator[Path]:
    """Yield an empty folder to fill; it takes the place of `folder` if the block finishes.

    Files that the user added to the old folder are kept, and so is a card that they edited: `refresh_card` is then
    called with its path and the new card's. `facts` go into the manifest, as they are at the end.
    """
    check_writable(folder, kind)
    folder = folder.resolve()
    draft, old = (folder.with_name(f".{folder.name}.seqa-{role}") for role in ("draft", "old"))
    with folder_lock(folder):
        _retire(old, folder, kind)
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        try:
            yield draft
            if (draft / CARD).is_file():
                facts = {**facts, "card_digest": file_digest(draft / CARD)}
                _keep_edited_card(folder, draft, kind, refresh_card)
            write_manifest(draft, kind, {**facts, "files": sorted(_files(draft) - {OLD_CARD})})
            if folder.exists():
                folder.rename(old)
            draft.rename(folder)
        finally:
            _retire(old, folder, kind)
            shutil.rmtree(draft, ignore_errors=True)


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


def _retire(old: Path, folder: Path, kind: str) -> None:
    """Finish a swap, or undo one that stopped halfway."""
    if not old.exists():
        return
    if not folder.exists():
        old.rename(folder)
        return
    if manifest := read_manifest(old, kind):
        for name in _files(old) - {MANIFEST, *manifest.get("files", ())}:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (old / name).replace(folder / name)
    shutil.rmtree(old)


def _files(folder: Path) -> set[str]:
    paths = folder.rglob("*")
    return {path.relative_to(folder).as_posix() for path in paths if path.is_symlink() or not path.is_dir()}
