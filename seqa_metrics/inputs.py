"""Checks that every metric applies to its inputs."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

import polars as pl

from seqa_core.errors import SeqaError
from seqa_core.tables import as_text

Values = Iterable[Any]
"""Strings or numbers, in a list, an array, a tensor or a table's column."""
LIST_INPUTS = ("options", "other_answers")
"""These hold a list of texts, or `None`, for each row."""


def columns(**inputs: Values) -> pl.DataFrame:
    """The inputs as text columns of one length, with at least one row and no missing value."""
    table = text_columns(inputs)
    if table.is_empty():
        raise SeqaError(f"There is nothing to score: {', '.join(table.columns)} must hold at least one value.")
    if "answer_types" in inputs:
        table = table.with_columns(pl.col("answer_types").str.strip_chars().str.to_lowercase())
        others = table.filter(~pl.col("answer_types").is_in(["open", "closed"]))["answer_types"]
        if len(others):
            raise SeqaError(f"An answer type must be 'open' or 'closed', not {others[0]!r}.")
    return table


def text_columns(inputs: Mapping[str, Any]) -> pl.DataFrame:
    """Like `columns`, for one batch of many: it may be empty."""
    series = [
        _list_column(name, values) if name in LIST_INPUTS else _text_column(name, values)
        for name, values in inputs.items()
    ]
    if len({len(column) for column in series}) > 1:
        lengths = ", ".join(f"{len(column)} {column.name}" for column in series)
        raise SeqaError(f"The inputs differ in length: {lengths}.")
    return pl.DataFrame(series)


def given(**inputs: Values | None) -> dict[str, Values]:
    """Those of the optional inputs that are not `None`."""
    return {name: values for name, values in inputs.items() if values is not None}


def _check_is_list(name: str, values: Any) -> None:
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise SeqaError(f"{name} must be a list of values, not {type(values).__name__}.")


def _list_column(name: str, values: Any) -> pl.Series:
    _check_is_list(name, values)
    if isinstance(values, pl.Series) and values.dtype == pl.List(pl.String):
        return values.rename(name)
    lists: list[list[str | None] | None] = []
    for row, items in enumerate(values):
        if items is None:
            lists.append(None)
        else:
            _check_is_list(f"{name}[{row}]", items)
            lists.append([_text(f"{name}[{row}]", place, item) for place, item in enumerate(items)])
    return pl.Series(name, lists, pl.List(pl.String))


def _text_column(name: str, values: Any) -> pl.Series:
    _check_is_list(name, values)
    if isinstance(values, pl.Series) and values.dtype == pl.String:
        column = values.rename(name)
    else:
        items = values.tolist() if hasattr(values, "tolist") else list(values)
        kinds = set(map(type, items))
        if kinds == {int}:
            items = list(map(str, items))
        elif kinds != {str}:
            items = [_text(name, row, item) for row, item in enumerate(items)]
        column = pl.Series(name, items, pl.String)
    if column.has_nulls():
        raise SeqaError(f"{name}[{column.is_null().arg_max()}] is None or NaN. Every row needs a value.")
    return column


def _text(name: str, row: int, item: Any) -> str | None:
    if item is not None and not isinstance(item, str | Real):
        raise SeqaError(f"{name}[{row}] must be a string or a number, not {type(item).__name__}.")
    is_nan = item != item
    return None if is_nan else as_text(item)
