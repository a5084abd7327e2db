"""The images that a row's cells name or hold: one, a list, numbered columns, or bytes in base64."""

import base64
import binascii
import re
from collections.abc import Mapping, Sequence
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import polars as pl

from seqa_core.errors import SeqaError
from seqa_core.questions.choices import Place
from seqa_core.tables import as_text, nested_value
from seqa_datasets.sources.embedded import ImageStore

NUMBERED = ("image_", "image", "img_", "img", "image_path_", "image_path")
PATH_KEYS = ("image_path", "path", "image", "file_name", "filename", "url", "bytes")
_BASE64 = re.compile(r"(?:data:image/[\w.+-]+;base64,|(?=/9j/|iVBORw0K|R0lGOD|UklGR|SUkqA|TU0AK|Qk))([\w+/=\s]{60,})")
"""A data address, or how JPEG, PNG, GIF, WebP, TIFF and BMP files begin."""


def image_columns(present: Sequence[str], taken: Mapping[str, str], is_chosen: bool) -> list[str]:
    """The columns with a row's images, in order.

    Args:
        present: The table's columns.
        taken: The column that was taken for each of ours.
        is_chosen: Whether the user named the image column, which then has no numbered ones beside it.

    >>> image_columns(["image_2", "image_1", "question"], {}, False)
    ['image_1', 'image_2']
    """
    columns = [taken[name] for name in ("image", "more_images") if name in taken]
    if is_chosen:
        return columns
    numbered = _numbered(present)
    if numbered and columns and columns[0].endswith("_id"):  # An id names a file only if nothing else does.
        return numbered
    return columns + numbered


def named_images(table: pl.DataFrame, columns: Sequence[str], place: Place) -> list[list[str]]:
    """The names of each row's images. An image that a cell holds is stored, and named by its path."""
    store = ImageStore()
    names = {cell: _names(cell, store) for column in columns for cell in table[column].unique().drop_nulls()}
    rows = [[name for cell in cells if cell for name in names[cell]] for cells in table.select(columns).iter_rows()]
    if "index" in table.columns and any(Path(name).parent == store.folder for row in rows for name in row):
        # VLMEvalKit stores an image once. Its other rows give the index of the row that has it.
        held = dict(zip(table["index"], rows, strict=True))
        rows = [held.get(row[0], row) if len(row) == 1 else row for row in rows]
    if [] in rows:
        raise SeqaError(f"{place(rows.index([]))} names no image.")
    return rows


def _numbered(present: Sequence[str]) -> list[str]:
    """Columns such as `image_1`, `image_2` and so on. They start at 2 where the first is plain `image`."""
    for word in NUMBERED:
        for first in (0, 1, 2):
            series = (f"{word}{number}" for number in count(first))
            if found := list(takewhile(lambda name: name in present, series)):
                return found
    return []


def _names(cell: str, store: ImageStore) -> list[str]:
    value = nested_value(cell)
    texts = ((_name(item) or "").strip() for item in (value if isinstance(value, list) else [value]))
    return [_stored(text, store) for text in texts if text]


def _name(item: Any) -> str | None:
    if isinstance(item, dict):
        item = next((item[key] for key in PATH_KEYS if item.get(key)), None)
    return as_text(item)


def _stored(text: str, store: ImageStore) -> str:
    if encoded := _BASE64.fullmatch(text):
        try:
            return store.add(base64.b64decode(encoded[1]))
        except (binascii.Error, ValueError):
            raise SeqaError(
                "An image in base64 is cut short. A spreadsheet keeps only 32,767 characters of a cell."
            ) from None
    return text
