"""Accuracy over all, open and closed questions."""

import polars as pl

from seqa_metrics.inputs import Values, columns
from seqa_metrics.scorers import credit


def vqa_accuracy(
    predictions: Values, references: Values, answer_types: Values, scorer: str = "exact"
) -> dict[str, float | None]:
    """The share of right answers among all, open and closed questions; `None` for a kind with no rows.

    >>> vqa_accuracy(["yes", "liver"], ["Yes", "lung"], ["closed", "open"])
    {'accuracy': 0.5, 'accuracy_open': 0.0, 'accuracy_closed': 1.0}
    """
    rows = columns(predictions=predictions, references=references, answer_types=answer_types)
    return accuracies(rows.with_columns(credit(rows, scorer)))


def accuracies(rows: pl.DataFrame) -> dict[str, float | None]:
    """`vqa_accuracy` of rows that already have their `credit`."""
    earned, kind = pl.col("credit"), pl.col("answer_types")
    return rows.select(
        accuracy=earned.mean(),
        accuracy_open=earned.filter(kind == "open").mean(),
        accuracy_closed=earned.filter(kind == "closed").mean(),
    ).row(0, named=True)
