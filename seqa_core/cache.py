"""Where caches live, and the content hashes that key them."""

import os
from pathlib import Path

import orjson
import platformdirs
import xxhash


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
        while chunk := file.read(1 << 20):
            state.update(chunk)
    return state.hexdigest()
