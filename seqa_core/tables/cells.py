"""Column names and cells as text, and back from a cell to the list or object that it holds."""

import ast
import json
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson
import polars as pl

from seqa_core.errors import SeqaError

Cells = Sequence[Any] | pl.Series
"""Values of any kind, or a series that is text already."""

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ARRAY_OF_TEXTS = re.compile(rf"\[\s*(?:(?:{_QUOTED})\s*)+\]")


def column_name(name: object) -> str:
    """The spelling in which column names are compared.

    Args:
        name: A header cell or a JSON key.

    Returns:
        The name in lower case, with an underscore between its words.

    >>> column_name(" Answer Type "), column_name("imageId")
    ('answer_type', 'image_id')
    """
    return re.sub(r"[\s_-]+|(?<=[a-z])(?=[A-Z])", "_", str(name).strip()).lower()


def known_names(names: Iterable[object], expected: Collection[str]) -> int:
    """How many of `names` are `expected` column names. A single letter does not count: it may be an option's.

    >>> known_names(["Question", "A", "notes"], {"question", "a"})
    1
    """
    return len({name for name in map(column_name, names) if len(name) > 1 and name in expected})


def as_text(value: Any) -> str | None:
    """A cell as the user typed it.

    Args:
        value: A cell of any type.

    Returns:
        Its text, or `None` for `None`. A list or an object becomes JSON, and a spreadsheet's `2.0` becomes `2`.

    >>> as_text(2.0), as_text(["a", 1]), as_text(None)
    ('2', '["a",1]', None)
    """
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, list | dict):
        return orjson.dumps(value, default=str).decode()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def nested_value(cell: str) -> Any:
    """Read a cell that may hold a list or an object.

    Args:
        cell: Text, perhaps a list or an object as JSON, Python or NumPy print it.

    Returns:
        The list or the dictionary. Any other cell comes back as it is.

    >>> nested_value('["CT", "MR"]'), nested_value("['CT' 'MR']"), nested_value("[unclear]")
    (['CT', 'MR'], ['CT', 'MR'], '[unclear]')
    """
    text = cell.strip()
    first_and_last = text[:1] + text[-1:]
    if first_and_last not in ("[]", "{}"):
        return cell
    with suppress(ValueError, RecursionError):
        return json.loads(text, strict=False)
    if _ARRAY_OF_TEXTS.fullmatch(text):  # NumPy prints no commas, and Python would join its items into one.
        text = f"[{','.join(re.findall(_QUOTED, text))}]"
    with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Python warns of the backslashes in a Windows path.
        if isinstance(value := ast.literal_eval(text), list | dict):
            return value
    return cell


def filled(column: pl.Series) -> bool:
    """Tell a column that is in use from an empty one.

    Args:
        column: A column of text.

    Returns:
        Whether any cell holds more than white space.

    >>> filled(pl.Series([None, " "])), filled(pl.Series([None, "a"]))
    (False, True)
    """
    if column.null_count() == len(column):
        return False
    if (column[0] or "").strip():  # This spares most columns a search.
        return True
    return column.str.contains(r"\S").any()


def text_table(source: Path | str, columns: Iterable[tuple[Any, Cells]]) -> pl.DataFrame:
    """Make a table of text. Two columns of one name are refused.

    Args:
        source: Names the file in a message.
        columns: Pairs of a column's name and its values, which may be of any type.

    Returns:
        The table, with its names spelled by `column_name`.

    >>> text_table("t.json", [("Is Normal", [True, None, 2.0])]).to_dict(as_series=False)
    {'is_normal': ['true', None, '2']}
    """
    series = [pl.Series(column_name(name), _texts(cells), pl.String) for name, cells in columns]
    for name, count in Counter(column.name for column in series).items():
        if count > 1:
            raise SeqaError(f"{source} has {count} columns named {name!r}. Rename or remove all but one.")
    return pl.DataFrame(series)


def without_empty_rows(table: pl.DataFrame) -> pl.DataFrame:
    """The rows of a text table that hold more than white space."""
    if table.is_empty() or table[:, 0].str.contains(r"\S").fill_null(False).all():
        return table
    return table.filter(pl.any_horizontal(pl.all().str.contains(r"\S")))


def _texts(cells: Cells) -> Cells:
    if isinstance(cells, pl.Series) or set(map(type, cells)) <= {str, type(None)}:
        return cells
    return [_text(cell) for cell in cells]


def _text(cell: Any) -> str | None:
    if isinstance(cell, bool):
        return "true" if cell else "false"
    is_nan = cell != cell  # That is how pandas writes an empty cell.
    return None if is_nan else as_text(cell)
