"""Tables as users save them, read as text: `None`, `NA` and `007` stay as typed."""

from seqa_core.tables.cells import as_text, column_name, filled, nested_value, text_table
from seqa_core.tables.large import read_columns
from seqa_core.tables.reading import SUFFIXES, read_table, read_tables, read_text

__all__ = [
    "SUFFIXES",
    "as_text",
    "column_name",
    "filled",
    "nested_value",
    "read_columns",
    "read_table",
    "read_tables",
    "read_text",
    "text_table",
]
