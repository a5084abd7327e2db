"""Reads a file of any table format."""

import csv
import re
import zipfile
import zlib
from collections.abc import Collection
from pathlib import Path

import charset_normalizer
import orjson
import polars as pl
from python_calamine import CalamineError

from seqa_core.errors import SeqaError, first_line
from seqa_core.limits import GIB, TABLE_BYTES
from seqa_core.tables.cells import text_table, without_empty_rows
from seqa_core.tables.grids import NO_HEADER, delimited_rows, find_separator, grid_table, header_fit
from seqa_core.tables.records import json_tables
from seqa_core.tables.workbooks import SPREADSHEETS, read_sheets

JSON = (".json", ".jsonl", ".ndjson")
SUFFIXES = (".csv", ".tsv", ".parquet", *JSON, *SPREADSHEETS)


def read_table(path: Path, expected: Collection[str] = ()) -> pl.DataFrame:
    """Read JSON, JSON Lines, CSV, TSV, a spreadsheet or Parquet into text columns, without its empty rows.

    Args:
        path: The file.
        expected: Column names to look for. The header is the row near the top that holds the most of them, so a
            title may stand above it. Of several sheets, the one with the most of them is read.

    Returns:
        The table, with its names spelled by `column_name`.

    Example:
        `read_table(Path("cases.xlsx"), {"question", "answer"})["question"]`
    """
    return next(iter(read_tables(path, expected).values()))


def read_tables(path: Path, expected: Collection[str] = ()) -> dict[str, pl.DataFrame]:
    """Read all of a file's tables, each as `read_table` does.

    Args:
        path: The file.
        expected: Column names to look for.

    Returns:
        At least one table, by the name of its sheet or JSON key. The name of a plain file's one table is "".

    Example:
        `read_tables(Path("cases.xlsx"), {"question", "answer"})["test"]`
    """
    check_table_file(path)
    try:
        tables = {name: without_empty_rows(table) for name, table in _read(path, expected).items()}
    except orjson.JSONEncodeError:
        raise SeqaError(f"{path} nests lists and objects over 250 deep, which is the limit.") from None
    except (zipfile.BadZipFile, zlib.error, CalamineError, csv.Error, pl.exceptions.PolarsError) as error:
        raise SeqaError(f"{path} cannot be read as a table: {first_line(error)}") from None
    tables = {name: table for name, table in tables.items() if not table.is_empty()}
    if not tables:
        raise SeqaError(f"{path} has no rows.")
    return tables


def check_table_file(path: Path) -> None:
    """Refuse a path that is no file, or a file past the limit."""
    if path.is_dir():
        raise SeqaError(f"{path} is a folder, not a file.")
    if not path.is_file():
        raise SeqaError(f"File {path} does not exist.")
    if path.stat().st_size > TABLE_BYTES:
        raise SeqaError(f"{path} is over {TABLE_BYTES // GIB} GiB, which is the limit for a table.")


def read_text(path: Path) -> str:
    """Read a user's text file.

    Args:
        path: A file in UTF-8, UTF-16 or Windows-1252.

    Returns:
        Its text, without a byte order mark.

    Example:
        `read_text(Path("prompt.txt"))`
    """
    match = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if match is None:
        raise SeqaError(f"{path} is not a text file in a known encoding. Save it as UTF-8.")
    return str(match)


def is_json(path: Path, text: str) -> bool:
    """Whether a text file is JSON, by its name or by how `text`, its start, begins."""
    return path.suffix.lower() in JSON or bool(re.match(r"\s*(\[\s*)?\{", text))


def parquet_table(path: Path, typed: pl.DataFrame) -> pl.DataFrame:
    """Typed columns as a text table. Polars converts texts and whole numbers itself, which is much faster."""
    typed = typed.with_columns(pl.selectors.integer().cast(pl.String))
    return text_table(
        path, ((column.name, column if column.dtype == pl.String else column.to_list()) for column in typed)
    )


def _read(path: Path, expected: Collection[str]) -> dict[str, pl.DataFrame]:
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        return {"": parquet_table(path, pl.read_parquet(path, glob=False))}
    if suffix in SPREADSHEETS:
        return _sheet_tables(path, expected)
    text = read_text(path)
    if is_json(path, text):
        return json_tables(path, text, expected)
    grid = list(delimited_rows(text, find_separator(text, expected), strict=True))
    # The reader drops the spaces before a cell, but not those inside its quotes. Drop those too.
    return {"": grid_table(path, grid, expected).select(pl.all().str.strip_chars_start(" "))}


def _sheet_tables(path: Path, expected: Collection[str]) -> dict[str, pl.DataFrame]:
    """The sheets, those with the most `expected` names first. A later one without a header has numbered columns."""
    sheets = {name: grid for name, grid in read_sheets(path).items() if grid}
    fits = {name: header_fit(grid, expected) for name, grid in sheets.items()}
    tables: dict[str, pl.DataFrame] = {}
    for name in sorted(sheets, key=lambda name: -fits[name]):
        # A sheet of notes may have any shape, and must not stop the others from being read.
        is_first = not tables
        names = expected if fits[name] or is_first else NO_HEADER
        tables[name] = grid_table(f"{path}, sheet {name}", sheets[name], names)
    return tables
