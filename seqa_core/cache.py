"""Where caches live, and the content hashes that key them."""

import os
from pathlib import Path

import orjson
import platformdirs
import xxhash

SEAL = "seal.txt"
CHUNK_BYTES = 2**20


def cache_folder(name: str) -> Path:
    """A folder under `SEQA_CACHE`, or under the platform's cache folder."""
    root = os.environ.get("SEQA_CACHE") or platformdirs.user_cache_dir("seqa")
    folder = Path(root, name).expanduser().resolve()
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def digest(*parts: object) -> str:
    """A hash of JSON-like values that is the same in every process and release."""
    return xxhash.xxh3_128_hexdigest(orjson.dumps(parts, default=str, option=orjson.OPT_SORT_KEYS))


def file_digest(path: Path) -> str:
    """A hash of a file's content."""
    state = xxhash.xxh3_128()
    with path.open("rb") as file:
        while chunk := file.read(CHUNK_BYTES):
            state.update(chunk)
    return state.hexdigest()


def is_named_by_content(path: Path) -> bool:
    """Whether a file exists, and its name without the suffix is still its `file_digest`."""
    return path.is_file() and path.stem == file_digest(path)


def seal(folder: Path) -> None:
    """Record a finished folder's content, so that `is_sealed` can tell it from an unfinished or damaged one."""
    (folder / SEAL).write_text(_folder_digest(folder), encoding="utf-8")


def is_sealed(folder: Path) -> bool:
    """Whether a folder still holds just what it held when `seal` was called."""
    return (folder / SEAL).is_file() and (folder / SEAL).read_bytes() == _folder_digest(folder).encode()


def _folder_digest(folder: Path) -> str:
    files = (path for path in folder.rglob("*") if path.is_file() and path != folder / SEAL)
    return digest({path.relative_to(folder).as_posix(): file_digest(path) for path in files})
