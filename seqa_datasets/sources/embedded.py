"""Tables that hold their images' bytes, as Parquet files and Hub datasets do."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import xxhash

from seqa_core.cache import cache_folder, file_digest
from seqa_core.errors import SeqaError
from seqa_core.tables import text_table
from seqa_core.writes import replacing_file

BATCH_ROWS = 64


class ImageStore:
    """Writes each distinct image once, named by its content."""

    def __init__(self) -> None:
        self.folder, self.checked = cache_folder("images"), set[Path]()

    def add(self, content: bytes) -> str:
        """Store an image, and return its path."""
        path = self.folder / xxhash.xxh3_128_hexdigest(content)
        if path not in self.checked and not (path.is_file() and file_digest(path) == path.name):
            with replacing_file(path) as draft:
                draft.write_bytes(content)
        self.checked.add(path)
        return str(path)


def check_downloaded(images: pl.Series, name: Path | str, *folders: Path | str) -> None:
    """A downloaded table may hold its images or point into its own download, but not at the user's other files."""
    allowed = [Path(folder).resolve() for folder in (ImageStore().folder, *folders)]
    for image in images.fill_null("").unique():
        if not any(map(Path(image).resolve().is_relative_to, allowed)):
            raise SeqaError(f"{name} names the image {image!r} but does not hold it.")


def read_parquet(path: Path) -> pl.DataFrame:
    """A Parquet file as a text table, with a path in place of each image that it holds."""
    try:
        return unpack_images(pq.ParquetFile(path).iter_batches(BATCH_ROWS), path)
    except pa.ArrowException as error:
        raise SeqaError(f"{path} cannot be read as Parquet: {error}") from None


def unpack_images(batches: Iterable[Any], name: Path | str) -> pl.DataFrame:
    """Arrow batches as one text table, with a path in place of each image. One batch is in memory at a time."""
    store = ImageStore()

    def cell(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(cell, value))
        if isinstance(value, dict) and value.keys() == {"bytes", "path"}:
            value = value["bytes"] or value["path"]
        if isinstance(value, dict):
            return {key: cell(item) for key, item in value.items()}
        return store.add(value) if isinstance(value, bytes) else value

    columns: dict[str, list[Any]] = {}
    for batch in batches:
        for column, values in batch.to_pydict().items():
            columns.setdefault(column, []).extend(map(cell, values))
    return text_table(name, columns.items())
