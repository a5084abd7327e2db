"""Rows as examples, and back."""

from collections.abc import Sequence

import polars as pl

from seqa_core.example import Example
from seqa_core.rows import image_lists

TEXTS = pl.List(pl.String)


def examples_of(rows: pl.DataFrame) -> list[Example]:
    options = pl.col("options").fill_null([]) if "options" in rows.columns else pl.lit([], TEXTS)
    shown = rows.select(image_lists(rows).alias("images"), "question", options=options)
    return [Example(tuple(images), question, tuple(options)) for images, question, options in shown.iter_rows()]


def with_examples(rows: pl.DataFrame, examples: Sequence[Example]) -> pl.DataFrame:
    """The rows, showing these examples in place of their own."""
    return rows.with_columns(
        image=pl.Series([str(example.images[0]) for example in examples], dtype=pl.String),
        question=pl.Series([example.question for example in examples], dtype=pl.String),
        **_list_column(rows, "more_images", [list(map(str, example.images[1:])) for example in examples]),
        **_list_column(rows, "options", [list(example.options) for example in examples]),
    )


def _list_column(rows: pl.DataFrame, name: str, lists: list[list[str]]) -> dict[str, pl.Series]:
    if name not in rows.columns and not any(lists):
        return {}
    return {name: pl.Series([items or None for items in lists], dtype=TEXTS)}
