"""Rows of cells, from a sheet or from delimited text: where the header is, and which separator was used."""

import csv
import io
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from seqa_core.errors import SeqaError
from seqa_core.limits import TABLE_COLUMNS
from seqa_core.tables.cells import column_name, known_names, text_table

Grid = Sequence[Sequence[Any]]

SEPARATORS = ",\t;|"
HEADER_SEARCH_ROWS = 30
HEADER_NAMES = 2
"""A row with this many known names is a header. One alone may be a cell's value, such as "modality"."""
LONGEST_NAME = 200
NO_HEADER = ("1",)
"""As `expected`: the table has no header."""
SEARCHED_CHARACTERS = 2**20

# The default of 128 KiB is too small for an image in base64. This is the most that every platform takes.
csv.field_size_limit(2**31 - 1)


def delimited_rows(text: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
    """The cells of each line. With `strict`, a quote that is never closed is an error."""
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)


def find_separator(text: str, expected: Collection[str]) -> str:
    r"""The separator that gives the most `expected` names in one row, or else the most rows of one width.

    >>> find_separator("s1|Is it red, green, or blue?|red\ns2|Is it round?|no", ())
    '|'
    """

    def fit(separator: str) -> tuple[int, int, int]:
        rows = list(islice(delimited_rows(text[:SEARCHED_CHARACTERS], separator), HEADER_SEARCH_ROWS))
        widths = Counter(len(row) for row in rows if len(row) > 1)
        count, width = max(((count, width) for width, count in widths.items()), default=(0, 0))
        return header_fit(rows, expected), count, width

    return max(SEPARATORS, key=fit)


def header_fit(grid: Grid, expected: Collection[str]) -> int:
    """The most `expected` names that a row near the top holds, or 0 if no row holds enough to be a header."""
    return max((_row_fit(row, expected) for row in grid[:HEADER_SEARCH_ROWS]), default=0)


def find_header(grid: Grid, expected: Collection[str]) -> int | None:
    """The index of the header row, below any title. None if the table has no header.

    A number among `expected` is a column's number, by which the user says that there is no header.
    """
    rows = grid[:HEADER_SEARCH_ROWS]
    names = {name for name in expected if not name.isdecimal()}
    fits = [(_row_fit(row, names), _width(row)) for row in rows]
    top = fits.index(max(fits))
    if header_fit(rows, names) or _counts_columns(rows[top]):
        return top
    user_gave_numbers = any(name.isdecimal() for name in expected)
    if user_gave_numbers or _asks_as_the_rest_do(rows[top], rows[top + 1 :]):
        return None
    return top


def grid_table(source: Path | str, grid: Grid, expected: Collection[str]) -> pl.DataFrame:
    """The rows below the header as a text table. Without a header, the columns are named 1, 2, 3 and so on."""
    if not grid:
        return pl.DataFrame()
    top = find_header(grid, expected)
    if top is None:
        start = next((index for index, row in enumerate(grid) if _width(row) > 1), 0)
        header: Sequence[Any] = range(1, len(grid[start]) + 1)
    else:
        start, header = top + 1, grid[top]
    named = [(index, name) for index, name in enumerate(header) if column_name(name)]
    if len(named) > TABLE_COLUMNS:
        raise SeqaError(f"{source} has over {TABLE_COLUMNS:,} columns, which is the limit.")
    body = grid[start:]
    for number, row in enumerate(body, start + 1):
        if len(row) != len(header):
            _check_ragged(source, number, row, len(header))
    return text_table(source, ((name, [row[i] if i < len(row) else "" for row in body]) for i, name in named))


def _check_ragged(source: Path | str, number: int, row: Sequence[Any], width: int) -> None:
    """Refuse a row that does not have the header's width, unless it only lacks or adds empty cells at its end."""
    if any(row[width:]):
        raise SeqaError(
            f"{source}: row {number} has {len(row)} cells, but the table has {width} columns. "
            "Put quotes around cells that hold the separator."
        )
    if len(row) == 1 and width > 2 and str(row[0]).strip():
        raise SeqaError(f"{source}: row {number} has no separator, so it is not data. Remove it.")


def _row_fit(row: Sequence[Any], expected: Collection[str]) -> int:
    fit = known_names((cell for cell in row if len(str(cell)) <= LONGEST_NAME), expected)
    return fit if fit >= HEADER_NAMES else 0


def _width(row: Sequence[Any]) -> int:
    """How many of its cells hold something."""
    return len([cell for cell in row if str(cell).strip()])


def _counts_columns(row: Sequence[Any]) -> bool:
    """Whether the row is 0, 1, 2, …: the header that pandas writes for columns without names."""
    return len(row) > 1 and list(map(str, row)) == list(map(str, range(len(row))))


def _asks_as_the_rest_do(row: Sequence[Any], rest: Grid) -> bool:
    """Whether the row has a question in a column of questions, and so is data."""
    for index, cell in enumerate(row):
        below = [str(other[index]) for other in rest if index < len(other)]
        questions_below = [text for text in below if "?" in text]
        if str(cell).rstrip().endswith("?") and len(questions_below) >= len(below) / 2:
            return True
    return False
