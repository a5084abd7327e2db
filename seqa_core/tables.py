"""Tables as users save them, read as text: `None`, `NA` and `007` stay as typed."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import charset_normalizer
import orjson
import polars as pl
from python_calamine import CalamineError, CalamineWorkbook

from seqa_core.errors import SeqaError, first_line
from seqa_core.limits import TABLE_BYTES, check_archive

SEPARATORS = ",\t;|"
HEADER_SEARCH_ROWS = 30
SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
JSON = (".json", ".jsonl", ".ndjson")
SUFFIXES = (".csv", ".tsv", ".parquet", *JSON, *SPREADSHEETS)


def read_table(path: Path, expected: Collection[str] = ()) -> pl.DataFrame:
    """Read JSON, JSON Lines, CSV, TSV, a spreadsheet or Parquet into text columns, without its empty rows.

    Column names come back in `column_name` spelling. The header of a sheet is the row, near the top, that holds the
    most `expected` names, so a title may stand above it.
    """
    if not path.is_file():
        raise SeqaError(f"{path} is a folder, not a file." if path.is_dir() else f"File {path} does not exist.")
    if path.stat().st_size > TABLE_BYTES:
        raise SeqaError(f"{path} is over {TABLE_BYTES >> 30} GiB, which is the limit for a table.")
    try:
        table = _read(path, expected)
    except orjson.JSONEncodeError:
        raise SeqaError(f"{path} nests lists and objects over 250 deep, which is the limit.") from None
    except (zipfile.BadZipFile, CalamineError, csv.Error, pl.exceptions.PolarsError) as error:
        raise SeqaError(f"{path} cannot be read as a table: {first_line(error)}") from None
    return without_empty_rows(table, path)


def without_empty_rows(table: pl.DataFrame, path: Path) -> pl.DataFrame:
    if table.width and not table[:, 0].str.contains(r"\S").fill_null(False).all():
        table = table.filter(pl.any_horizontal(pl.all().str.contains(r"\S")))
    if table.is_empty():
        raise SeqaError(f"{path} has no rows.")
    return table


def column_name(name: object) -> str:
    """The spelling in which column names are compared.

    >>> column_name(" Answer Type "), column_name("imageId")
    ('answer_type', 'image_id')
    """
    return re.sub(r"[\s_-]+|(?<=[a-z])(?=[A-Z])", "_", str(name).strip()).lower()


def as_text(value: Any) -> str | None:
    """A cell as the user typed it. Spreadsheets store `2` as `2.0`."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, list | dict):
        return orjson.dumps(value, default=str).decode()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def read_text(path: Path) -> str:
    match = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if match is None:
        raise SeqaError(f"{path} is not a text file in a known encoding. Save it as UTF-8.")
    return str(match)


def _read(path: Path, expected: Collection[str]) -> pl.DataFrame:
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        return text_table(path, ((c.name, c.to_list()) for c in pl.read_parquet(path, glob=False)))
    if suffix in SPREADSHEETS:
        if suffix != ".xls":
            check_archive(path, TABLE_BYTES)
        book = CalamineWorkbook.from_path(path)
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names]
        return _from_grid(path, max(sheets, key=lambda grid: _header(grid, expected)[0][0]), expected)
    text = read_text(path)
    if suffix in JSON or re.match(r"\s*(\[\s*)?\{", text):
        return _from_records(path, _json_records(path, text))

    def cells(separator: str, strict: bool = False) -> Iterable[list[str]]:
        return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)

    separator = max(SEPARATORS, key=lambda separator: _header(cells(separator), expected)[0])
    return _from_grid(path, list(cells(separator, strict=True)), expected)


def _json_records(path: Path, text: str) -> list[Any]:
    if re.match(r"\s*\{.*\}[ \t]*[\r\n]\s*\{", text):
        lines = enumerate(re.split(r"\r\n|\r|\n", text))
        return [_parse_json(path, line, number) for number, line in lines if line.strip()]
    value = _parse_json(path, text, 0) if text.strip() else []
    return value if isinstance(value, list) else [value]


def _parse_json(path: Path, text: str, lines_before: int) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        line = lines_before + error.lineno
        raise SeqaError(f"{path} is not valid JSON: {error.msg} at line {line}, column {error.colno}.") from None


def _from_records(path: Path, records: Sequence[Any]) -> pl.DataFrame:
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise SeqaError(f"{path}: item {number} is not a JSON object. Each row must be one, with named fields.")
    names = dict.fromkeys(name for record in records for name in record)
    return text_table(path, ((name, [record.get(name) for record in records]) for name in names))


def _header(grid: Iterable[Sequence[Any]], expected: Collection[str]) -> tuple[tuple[int, int], int]:
    """How well the likeliest header row fits, and its index."""
    names = [{column_name(cell) for cell in row} - {""} for row in islice(grid, HEADER_SEARCH_ROWS)]
    fits = [(len(row.intersection(expected)), len(row)) for row in names] or [(0, 0)]
    return max(fits), fits.index(max(fits))


def _from_grid(path: Path, grid: Sequence[Sequence[Any]], expected: Collection[str]) -> pl.DataFrame:
    if not grid:
        return pl.DataFrame()
    _, top = _header(grid, expected)
    header, body = grid[top], grid[top + 1 :]
    for number, row in enumerate(body, top + 2):
        if any(row[len(header) :]):
            raise SeqaError(
                f"{path}: row {number} has {len(row)} cells, but the header has {len(header)}. "
                "Put quotes around cells that hold the separator."
            )
        if len(row) == 1 and len(header) > 2 and str(row[0]).strip():
            raise SeqaError(f"{path}: row {number}, {row[0][:40]!r}, has no separator, so it is not data. Remove it.")
    named = [(index, name) for index, name in enumerate(header) if column_name(name)]
    return text_table(path, ((name, [row[i] if i < len(row) else None for row in body]) for i, name in named))


def text_table(path: Path | str, columns: Iterable[tuple[Any, Sequence[Any]]]) -> pl.DataFrame:
    """Named columns of any values as a table of text."""
    series = [pl.Series(column_name(name), [as_text(cell) for cell in cells], pl.String) for name, cells in columns]
    for name, count in Counter(column.name for column in series).items():
        if count > 1:
            raise SeqaError(f"{path} has {count} columns named {name!r}. Rename or remove all but one.")
    return pl.DataFrame(series)
