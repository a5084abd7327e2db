"""Finds the file that a table means by an image's name. A name that could mean two pictures is refused."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from seqa_core.cache import file_digest
from seqa_core.errors import SeqaError
from seqa_datasets.sources.downloads import unzipped
from seqa_datasets.sources.own_splits import split_named

SUFFIXES = ("", ".jpg", ".png", ".jpeg", ".dcm", ".tif", ".tiff", ".bmp", ".webp")
"""Tried after a name, in this order. A DICOM file often has none."""
IMAGE_FOLDERS = ("images", "imgs", "figures")
LONGEST_SHOWN = 200
MOST_FOLDERS = 50
"""The deepest path whose shorter endings are tried."""
_FROM_ELSEWHERE = re.compile(r"/|[A-Za-z]+:/")
"""A full path or an address, of which only the end may hold on this computer."""


class ImageSearch:
    """Looks in the user's `folders` first, then beside the table."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._given: dict[Path, Path] = {}
        for folder in folders:
            if not folder.is_dir() and not (folder.is_file() and folder.suffix.lower() == ".zip"):
                raise SeqaError(f"{folder} is not a folder. --from takes a folder, or a zip file, with the images.")
            self._given[(folder if folder.is_dir() else unzipped(folder)).resolve()] = folder
        self._used: set[Path] = set()
        self._found: dict[tuple[str, Path, str | None], str] = {}
        self._shortened: dict[Path, str] = {}
        self._entries = cache(_entries)
        self._places = cache(_places)

    def find(self, name: str, beside: Path, split: str | None, place: Callable[[], str]) -> str:
        """The path of the image `name`, for a row of `split` in a table in the folder `beside`, which `place` names."""
        key = (name, beside, split)
        if key not in self._found:
            self._found[key] = str(self._choose(name, beside, split, place))
        return self._found[key]

    def holds(self, name: str, beside: Path, split: str | None = None) -> bool:
        """Whether any file has this name."""
        return bool(name.strip() and self._matches(name.strip(), beside, split))

    def check_folders_were_used(self) -> None:
        """Refuse a folder in which no image was found: the user expected some there."""
        for root, folder in self._given.items():
            if root not in self._used:
                raise SeqaError(f"--from {folder} would have no effect: no image of the table is read from it.")

    def _choose(self, name: str, beside: Path, split: str | None, place: Callable[[], str]) -> Path:
        matches = self._matches(name, beside, split)
        if not matches:
            where = ", ".join(map(str, self._given.values())) or beside
            raise SeqaError(
                f"{place()}: the image {name[:LONGEST_SHOWN]} is missing: it is not in {where}. "
                "Give its folder with --from."
            )
        self._used.update(root for root in self._given for path in matches if path.is_relative_to(root))
        if len(matches) > 1 and split:
            matches = [path for path in matches if self._split_of(path) == split] or matches
        if len(matches) > 1 and len(set(map(file_digest, matches))) > 1:
            one, other = (path.parent for path in matches[:2])
            raise SeqaError(
                f"{place()}: its image's name is in both {one} and {other}, and the two files differ. "
                "Write the folder before each name in the table, and give --from the folder above."
            )
        whole = name.replace("\\", "/").lower()
        is_shortened = _FROM_ELSEWHERE.match(whole) and not _with_suffix(Path(name))
        if is_shortened and self._shortened.setdefault(matches[0], whole) != whole:
            raise SeqaError(
                f"{place()}: its image's path ends as another row's does, and only one of the two files is here. "
                "Give --from the folder above those that the paths name."
            )
        return matches[0].resolve()

    def _split_of(self, path: Path) -> str | None:
        """The split that the nearest folder so named, up to a given one, stands for."""
        for folder in path.parents:
            if (split := split_named(folder.name)) or folder in self._given:
                return split
        return None

    def _matches(self, name: str, beside: Path, split: str | None) -> list[Path]:
        """The files for the first spelling of the name that has any, in the first kind of folder that has it."""
        name = name.replace("\\", "/")
        if Path(name).anchor and (path := _with_suffix(Path(name))):
            return [path]
        for look in (self._exactly, self._in_any_case):
            for ending in _endings(name, [root.name for root in self._given]):
                for roots in (self._given, [beside]):
                    for folders in self._folders_in_turn(roots, split):
                        paths = (look(folder, ending) for folder in folders)
                        if found := list(dict.fromkeys(path for path in paths if path)):
                            return found
        return []

    def _folders_in_turn(self, roots: Iterable[Path], split: str | None) -> Iterator[list[Path]]:
        """All the roots, then the image folders of all of them, and then all their folders for the split."""
        for of_each_root in zip(*(self._places(root, split) for root in roots), strict=True):
            yield [folder for folders in of_each_root for folder in folders]

    def _exactly(self, folder: Path, name: str) -> Path | None:
        return _with_suffix(folder / name)

    def _in_any_case(self, folder: Path, name: str) -> Path | None:
        """Windows takes a name in any letter case, so a table typed there may."""
        *parents, last = name.lower().split("/")
        for parent in parents:
            if parent not in ("", "."):
                if parent not in self._entries(folder):
                    return None
                folder = self._entries(folder)[parent]
        paths = (self._entries(folder).get(last + suffix) for suffix in SUFFIXES)
        return next((path for path in paths if path and path.is_file()), None)


def _places(root: Path, split: str | None) -> tuple[list[Path], ...]:
    """Where to look, in turn: the folder, its image folders, and any in those that are named after the split."""
    below = [root / child for child in IMAGE_FOLDERS if (root / child).is_dir()]
    named = [
        child for folder in (root, *below) for child in folder.glob("*/") if split and split_named(child.name) == split
    ]
    return [root], below, sorted(named)


def _endings(name: str, given_names: Sequence[str]) -> Iterator[str]:
    """The name, then those of its endings that may be relative to a given folder, the longest first."""
    is_from_elsewhere = _FROM_ELSEWHERE.match(name)
    if not is_from_elsewhere:
        yield name
    parts = name.split("/")[-MOST_FOLDERS:]
    for start in range(1, len(parts)):
        if parts[start] and (is_from_elsewhere or parts[start - 1] in given_names):
            yield "/".join(parts[start:])


def _with_suffix(path: Path) -> Path | None:
    """The file at this path, or at this path with one of `SUFFIXES`."""
    candidates = (Path(f"{path}{suffix}") for suffix in SUFFIXES)
    return next((candidate for candidate in candidates if _is_file(candidate)), None)


def _is_file(path: Path) -> bool:
    with suppress(OSError):  # A cell may be too long for a name.
        return path.is_file()
    return False


def _entries(folder: Path) -> dict[str, Path]:
    """A folder's entries by their lower-case names, without those that differ only in case."""
    entries: dict[str, list[Path]] = {}
    with suppress(OSError):
        for path in folder.iterdir():
            entries.setdefault(path.name.lower(), []).append(path)
    return {name: paths[0] for name, paths in entries.items() if len(paths) == 1}
