"""Tables that hold their images' bytes, as Parquet files and Hub datasets do."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import xxhash

from seqa_core.cache import cache_folder, is_named_by_content
from seqa_core.errors import SeqaError
from seqa_core.tables import text_table
from seqa_core.writes import replacing_file

BATCH_ROWS = 64
"""How many rows, with their images, are in memory at once."""


class ImageStore:
    """The cache's folder of images, which holds each distinct image once, named by its content.

    Example:
        `path = ImageStore().add(Path("scan.png").read_bytes())`
    """

    def __init__(self) -> None:
        self.folder = cache_folder("images")
        self._known_whole: set[Path] = set()

    def add(self, content: bytes) -> str:
        """Store an image, unless a whole copy is there already.

        Args:
            content: The image file's bytes.

        Returns:
            The path of the stored file.
        """
        path = self.folder / xxhash.xxh3_128_hexdigest(content)
        if path not in self._known_whole and not is_named_by_content(path):
            try:
                with replacing_file(path) as draft:
                    draft.write_bytes(content)
            except PermissionError:
                # Windows cannot replace an open file. Another thread or command may have just stored and opened it.
                if not is_named_by_content(path):
                    raise
        self._known_whole.add(path)
        return str(path)


def check_downloaded(images: pl.Series, name: Path | str, *folders: Path | str) -> None:
    """Refuse a downloaded table that points at the user's other files.

    Args:
        images: The table's image paths.
        name: What to call the table in the message.
        *folders: Where its images may be, besides the `ImageStore`.

    Example:
        `check_downloaded(table["image"], "owner/name", download_folder)`
    """
    allowed = [Path(folder).resolve() for folder in (ImageStore().folder, *folders)]
    for image in images.fill_null("").unique():
        path = Path(image).resolve()
        if not any(path.is_relative_to(folder) for folder in allowed):
            raise SeqaError(f"{name} names the image {image!r} but does not hold it.")


def read_parquet(path: Path) -> pl.DataFrame:
    """Read a Parquet file that may hold images.

    Args:
        path: The file.

    Returns:
        A table of text, with a path in the `ImageStore` in place of each image.

    Example:
        `read_parquet(Path("test.parquet"))["image"]`
    """
    try:
        with pq.ParquetFile(path) as file:
            return unpack_images(file.iter_batches(BATCH_ROWS), path)
    except pa.ArrowException as error:
        raise SeqaError(f"{path} cannot be read as Parquet: {error}") from None


def unpack_images(batches: Iterable[Any], name: Path | str) -> pl.DataFrame:
    """Read Arrow batches that may hold images. One batch is in memory at a time.

    Args:
        batches: Arrow tables or record batches with the same columns.
        name: What to call them in a message.

    Returns:
        One table of text, with a path in the `ImageStore` in place of each image.

    Example:
        `unpack_images(dataset.with_format("arrow").iter(BATCH_ROWS), "owner/name")`
    """
    store = ImageStore()
    columns: dict[str, list[Any]] = {}
    for batch in batches:
        for column, values in batch.to_pydict().items():
            columns.setdefault(column, []).extend(_with_paths(value, store) for value in values)
    return text_table(name, columns.items())


def _with_paths(cell: Any, store: ImageStore) -> Any:
    """The cell, with each image in it, at any depth, stored and replaced by its path."""
    if isinstance(cell, list):
        return [_with_paths(item, store) for item in cell]
    if isinstance(cell, dict) and cell.keys() == {"bytes", "path"}:  # This is how `datasets` stores an image.
        return _with_paths(cell["bytes"] or cell["path"], store)
    if isinstance(cell, dict):
        return {key: _with_paths(item, store) for key, item in cell.items()}
    if isinstance(cell, bytes):
        return store.add(cell)
    return cell
