"""Rows in JSON: a list of objects, one object on each line, rows nested under a key, or an object from ids to rows."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson
import polars as pl

from seqa_core.errors import SeqaError
from seqa_core.limits import TABLE_COLUMNS
from seqa_core.tables.cells import column_name, known_names, text_table
from seqa_core.tables.grids import HEADER_NAMES, HEADER_SEARCH_ROWS

ID_NAMES = ("id", "qid", "question_id")
DEEPEST_ROWS = 3
"""How many keys deep rows are looked for."""

Records = Sequence[Any]


def json_tables(path: Path, text: str, expected: Collection[str]) -> dict[str, pl.DataFrame]:
    """The tables in JSON or JSON Lines, by the key that each is nested under. That of a plain file is ""."""
    value = _parse(path, text)
    if isinstance(value, list) and _is_object_in_pieces(value, expected):
        value = {key: item for piece in value for key, item in piece.items()}
    parts = _parts(value, expected, DEEPEST_ROWS) if isinstance(value, dict) else {}
    if not parts:
        parts = {"": _as_records(value, expected)}
    return {name: records_table(path, records) for name, records in parts.items()}


def records_table(path: Path, records: Records) -> pl.DataFrame:
    """JSON objects as a text table, with a column for every key that any of them has."""
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise SeqaError(f"{path}: item {number} is not a JSON object. Each row must be one, with named fields.")
    names = dict.fromkeys(name for record in records for name in record)
    if len(names) > TABLE_COLUMNS:
        raise SeqaError(f"{path} has over {TABLE_COLUMNS:,} different fields, which is the limit.")
    return text_table(path, ((name, [record.get(name) for record in records]) for name in names))


def parse_json(path: Path, text: str, lines_before: int = 0) -> Any:
    """One JSON value. `lines_before` is where `text` starts in the file, for the message."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        if "NaN" in text or "Infinity" in text:  # Not JSON, but Python's `json` writes them.
            with suppress(ValueError, RecursionError):
                return json.loads(text, parse_constant=lambda _: None)
        line = lines_before + error.lineno
        raise SeqaError(f"{path} is not valid JSON: {error.msg} at line {line}, column {error.colno}.") from None


def _parse(path: Path, text: str) -> Any:
    if re.match(r"\s*\{.*\}[ \t]*[\r\n]\s*\{", text):
        lines = enumerate(re.split(r"\r\n|\r|\n", text))
        return [parse_json(path, line, number) for number, line in lines if line.strip()]
    return parse_json(path, text) if text.strip() else []


def _is_object_in_pieces(items: Records, expected: Collection[str]) -> bool:
    """Whether each item is `{id: row}` or `{id: reply}`, with an id of its own."""
    if not items or not all(isinstance(item, dict) and len(item) == 1 for item in items):
        return False
    keys = {key for item in items for key in item}
    return len(keys) == len(items) and not known_names(keys, expected)


def _parts(value: Mapping[str, Any], expected: Collection[str], depth: int) -> dict[str, Records]:
    """The rows that an object is, or holds under its keys."""
    if rows := _from_columns(value, expected):
        return {"": rows}
    if (
        _all_objects(value.values())
        and _count_known_keys(list(value.values()), expected)
        and not _holds_rows(value, expected)
    ):
        return {"": _with_ids(value)}
    # An object that is a row itself may hold lists too, such as its images.
    may_be_a_row = known_names(value, expected) >= HEADER_NAMES
    needed = HEADER_NAMES if may_be_a_row else 1
    parts: dict[str, Records] = {}
    for key, inner in value.items():
        if isinstance(inner, list) and _all_objects(inner) and _count_known_keys(inner, expected) >= needed:
            parts[key] = inner
        elif isinstance(inner, dict) and depth > 1:
            for inner_key, rows in _parts(inner, expected, depth - 1).items():
                if _count_known_keys(rows, expected) >= needed:
                    parts[f"{key} {inner_key}".strip()] = rows
    if parts or may_be_a_row:
        return parts
    return {
        key: _with_ids(inner)
        for key, inner in value.items()
        if column_name(key) in expected and _is_replies(inner, expected)
    }


def _holds_rows(value: Mapping[str, Any], expected: Collection[str]) -> bool:
    """Whether the first of an object's objects holds rows, and so is no row itself."""
    first = next(iter(value.values()))
    lists = [inner for inner in first.values() if isinstance(inner, list) and _all_objects(inner)]
    return any(_count_known_keys(inner, expected) >= HEADER_NAMES for inner in lists)


def _from_columns(value: Mapping[str, Any], expected: Collection[str]) -> Records:
    """The rows of an object that has a list or an object for each column, as pandas and `datasets` write."""
    names, data = value.get("columns"), value.get("data")
    if isinstance(names, list) and isinstance(data, list) and all(isinstance(row, list) for row in data):
        return [dict(zip(map(str, names), row, strict=False)) for row in data]
    if known_names(value, expected) < HEADER_NAMES:
        return []
    columns = list(value.values())
    if all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns):
        return [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]
    if _all_objects(columns) and all(column.keys() == columns[0].keys() for column in columns):
        return _with_ids({key: {name: column[key] for name, column in value.items()} for key in columns[0]})
    return []


def _as_records(value: Any, expected: Collection[str]) -> Records:
    if isinstance(value, list):
        return value
    if isinstance(value, dict) and expected and (_is_replies(value, expected) or _all_objects(value.values())):
        return _with_ids(value)
    return [value]


def _is_replies(value: Any, expected: Collection[str]) -> bool:
    """Whether `value` is an object from ids to replies."""
    if not isinstance(value, dict) or not value or known_names(value, expected):
        return False
    return not any(isinstance(item, dict) for item in value.values())


def _with_ids(rows: Mapping[str, Any]) -> Records:
    """An object's values as rows. Each key becomes its row's `id`, unless the rows have ids of their own."""
    records = [row if isinstance(row, dict) else {"reply": row} for row in rows.values()]
    if _count_known_keys(records, ID_NAMES):
        return records
    return [{"id": key, **record} for key, record in zip(rows, records, strict=True)]


def _all_objects(values: Collection[Any]) -> bool:
    return bool(values) and all(isinstance(value, dict) for value in values)


def _count_known_keys(records: Records, expected: Collection[str]) -> int:
    """How many `expected` names the first records have among their keys."""
    return known_names({name for record in records[:HEADER_SEARCH_ROWS] for name in record}, expected)
