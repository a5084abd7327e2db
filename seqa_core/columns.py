"""The names that other tools and people give to our columns."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import polars as pl

from seqa_core.errors import SeqaError, unknown
from seqa_core.tables import column_name

Names = Mapping[str, Sequence[str]]

NAMES: dict[str, Sequence[str]] = {
    "id": ("id", "qid", "question_id"),
    "group_id": ("group_id",),
    "image_id": ("image_id",),
    "question": ("question", "query", "question_text", "prompt", "q"),
    "answer": ("answer", "reference", "ground_truth", "gt_answer", "gt", "target", "label", "answer_text", "a"),
    "answer_type": ("answer_type", "a_type"),
}
"""Our name for a column, and the names to look for, in order."""


def all_names(names: Names, mapping: Mapping[str, str]) -> set[str]:
    return {name for options in names.values() for name in options} | set(map(column_name, mapping.values()))


def standard_columns(
    table: pl.DataFrame, names: Names, mapping: Mapping[str, str], required: Collection[str], source: Path | str
) -> pl.DataFrame:
    """Rename a table's columns to ours. `mapping` is the user's own choice, from our name to theirs."""
    chosen = {}
    for ours, theirs in mapping.items():
        if ours not in names:
            raise unknown("column", ours, names)
        if column_name(theirs) not in table.columns:
            raise SeqaError(f"{source} has no column {theirs!r}. It has: {', '.join(table.columns)}.")
        chosen[ours] = column_name(theirs)
    for ours, options in names.items():
        free = [name for name in options if name in table.columns and name not in map(column_name, mapping.values())]
        if free:
            chosen.setdefault(ours, free[0])
    for ours in (name for name in required if name not in chosen):
        raise SeqaError(
            f"{source} has no {ours} column among: {', '.join(table.columns)}. Name it with --column {ours}=NAME."
        )
    others = [name for name in table.columns if name not in {*chosen, *chosen.values(), *names}]
    return table.select(*others, **chosen)
