"""Some columns of a table that may be large.

Polars reads a regular UTF-8 file many times faster than `read_tables` does. It reads a file only if the whole file is
shown to be regular, so that a large file gives the same cells, or the same refusal, as a small one.
"""

import csv
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import orjson
import polars as pl

from seqa_core.errors import SeqaError
from seqa_core.tables.cells import column_name, known_names, without_empty_rows
from seqa_core.tables.grids import HEADER_NAMES, HEADER_SEARCH_ROWS, delimited_rows, find_header, find_separator
from seqa_core.tables.reading import check_table_file, is_json, parquet_table, read_tables
from seqa_core.tables.records import parse_json, records_table
from seqa_core.tables.regularity import count_json_values, has_plain_quoting
from seqa_core.tables.workbooks import SPREADSHEETS

LARGE_BYTES = 4 * 2**20
START_BYTES = 256 * 2**10
"""How much of a file's start is read to learn its layout."""

_TEXT = r'"(?:[^"\\]|\\.)*"'
_PLAIN_VALUE = rf'{_TEXT}|[\w.+-]+|\[ *(?:"[^"\\]*" *,? *)*\]'
"""Text, a number, a truth value, null, or a list of texts without escapes: what Polars gives back unharmed."""


def read_columns(path: Path, wanted: Collection[str]) -> dict[str, pl.DataFrame]:
    """Read some columns of a file's tables. On a large file, this is many times faster than `read_tables`.

    Args:
        path: The file.
        wanted: The columns to read, as `column_name` spells them.

    Returns:
        What `read_tables` does, but the other columns hold nulls, and a row with nothing wanted is dropped.

    Example:
        `read_columns(Path("replies.jsonl"), {"id", "prediction"})[""]`
    """
    check_table_file(path)
    table = None
    if path.stat().st_size >= LARGE_BYTES and path.suffix.lower() not in SPREADSHEETS:
        # The careful reader takes over at any fault, and names it in the words that a small file gets.
        with suppress(pl.exceptions.PolarsError, csv.Error, SeqaError, orjson.JSONEncodeError):
            table = _read_regular(path, wanted)
    tables = read_tables(path, wanted) if table is None or table.is_empty() else {"": table}
    return {name: _only(table, wanted) for name, table in tables.items()}


def _only(table: pl.DataFrame, wanted: Collection[str]) -> pl.DataFrame:
    taken = pl.DataFrame([column for column in table if column.name in wanted])
    return _with_all(without_empty_rows(taken), table.columns)


def _with_all(table: pl.DataFrame, names: Iterable[str]) -> pl.DataFrame:
    """The table with these columns, in this order. Those that it lacks hold nulls."""
    return pl.DataFrame(
        [
            table[name] if name in table.columns else pl.Series(name, dtype=pl.String).clear(table.height)
            for name in names
        ]
    )


def _read_regular(path: Path, wanted: Collection[str]) -> pl.DataFrame | None:
    """The table, or None if the file is irregular in any way."""
    if path.suffix.lower() == ".parquet":
        return _read_parquet(path, wanted)
    with path.open("rb") as file:
        start = file.read(START_BYTES).decode("utf-8-sig", errors="replace")
    if not is_json(path, start):
        return _read_delimited(path, start, wanted)
    if start.lstrip().startswith("["):
        return _read_json_list(path, start, wanted)
    return _read_json_lines(path, start, wanted)


def _is_header(names: Collection[str], wanted: Collection[str]) -> bool:
    spellings = set(map(column_name, names)) - {""}
    return len(spellings) == len(names) and known_names(names, wanted) >= HEADER_NAMES


def _read_parquet(path: Path, wanted: Collection[str]) -> pl.DataFrame | None:
    scan = pl.scan_parquet(path, glob=False)
    names = scan.collect_schema().names()
    if not _is_header(names, wanted):
        return None
    typed = scan.select(pl.selectors.by_name([name for name in names if column_name(name) in wanted])).collect()
    return _with_all(parquet_table(path, typed), map(column_name, names))


def _read_delimited(path: Path, start: str, wanted: Collection[str]) -> pl.DataFrame | None:
    separator = find_separator(start, wanted)
    rows = list(islice(delimited_rows(start, separator), HEADER_SEARCH_ROWS))
    names = [name or "unnamed" for name in rows[0]]  # pandas gives its index no name.
    if find_header(rows, wanted) != 0 or not _is_header(names, wanted) or not has_plain_quoting(path, separator):
        return None
    scan = pl.scan_csv(
        path, separator=separator, infer_schema=False, new_columns=names, empty_string_is_null=False, glob=False
    )
    # Polars sees a row's extra cells only if it reads every column.
    table = scan.collect(engine="streaming").fill_null("").rename(column_name)
    if _has_a_row_of_one_cell(table):  # It may be a line of text without separators, which is refused.
        return None
    table = pl.DataFrame([_without_leading_spaces(column) for column in table if column.name in wanted])
    return _with_all(table, (column_name(name) for name in rows[0] if name))


def _has_a_row_of_one_cell(table: pl.DataFrame) -> bool:
    first, *others = table
    has_only_the_first = first != ""
    for column in others:
        if not has_only_the_first.any():
            return False
        has_only_the_first &= column == ""
    return has_only_the_first.any()


def _without_leading_spaces(column: pl.Series) -> pl.Series:
    """Looking for such spaces is quicker than copying a column that has none."""
    return column.str.strip_chars_start(" ") if column.str.starts_with(" ").any() else column


def _read_json_list(path: Path, start: str, wanted: Collection[str]) -> pl.DataFrame | None:
    keys = list(dict.fromkeys(re.findall(r'[{,]\s*"([\w -]+)"\s*:', start)))
    if not _is_header(keys, wanted):
        return None
    table = pl.read_json(path, schema=dict.fromkeys(keys, pl.String)).rename(column_name)
    has_an_empty_row = table.select(pl.all_horizontal(pl.all().is_null()).any()).item()
    return table if _holds_every_value(table, path) and not has_an_empty_row else None


def _read_json_lines(path: Path, start: str, wanted: Collection[str]) -> pl.DataFrame | None:
    first_lines = [line for line in start.split("\n")[:-1][:HEADER_SEARCH_ROWS] if line.strip()]
    if len(first_lines) < 2 or not all(re.fullmatch(r"\s*\{[^\r]*\}\s*", line) for line in first_lines):
        return None
    keys = list(dict.fromkeys(key for line in first_lines for key in parse_json(path, line)))
    if not _is_header(keys, wanted) or not all(re.fullmatch(r"[\w -]+", key) for key in keys):
        return None
    table = pl.scan_ndjson(path, schema=dict.fromkeys(keys, pl.String)).collect(engine="streaming").rename(column_name)
    return table if _holds_every_value(table, path) else _with_odd_lines(table, path, keys)


def _holds_every_value(table: pl.DataFrame, path: Path) -> bool:
    """Whether the file has no other keys than the table's columns, and no objects within its rows."""
    return count_json_values(path) == sum(column.count() for column in table)


def _with_odd_lines(table: pl.DataFrame, path: Path, keys: Sequence[str]) -> pl.DataFrame:
    """The table, with each line that has other keys or values than plain ones read again, carefully."""
    field = rf'\s*"(?:{"|".join(keys)})" *: *(?:{_PLAIN_VALUE})\s*'
    is_plain = pl.col("text").str.contains(rf"\A\{{{field}(?:,{field})*\}}\s*\z")
    is_blank = ~pl.col("text").str.contains(r"\S")
    odd = (
        pl.scan_lines(path, name="text", glob=False)
        .with_row_index("line")
        .filter(~is_plain)
        .collect(engine="streaming")
    )
    odd = odd.with_columns(place=pl.col("line") - is_blank.cum_sum()).filter(~is_blank)
    # A first record with every key gives the columns their order, and is then dropped.
    odd_table = records_table(path, [dict.fromkeys(keys), *(parse_json(path, text) for text in odd["text"])])[1:]
    table = _with_all(table, odd_table.columns)
    return table.with_columns(table[column.name].scatter(odd["place"], column) for column in odd_table)
