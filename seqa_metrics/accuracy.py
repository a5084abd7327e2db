"""Accuracy over all, open and closed questions."""

import polars as pl

from seqa_metrics.inputs import Values, columns
from seqa_metrics.scorers import credit

ACCURACY_ROWS = {
    "accuracy": pl.col("answer_types").is_not_null(),
    "accuracy_open": pl.col("answer_types") == "open",
    "accuracy_closed": pl.col("answer_types") == "closed",
}


def vqa_accuracy(
    predictions: Values, references: Values, answer_types: Values, scorer: str = "exact"
) -> dict[str, float | None]:
    """The share of right answers among all, open and closed questions; `None` for a kind with no rows.

    >>> vqa_accuracy(["yes", "liver"], ["Yes", "lung"], ["closed", "open"])
    {'accuracy': 0.5, 'accuracy_open': 0.0, 'accuracy_closed': 1.0}
    """
    rows = columns(predictions=predictions, references=references, answer_types=answer_types)
    means = {name: pl.col("credit").filter(where).mean() for name, where in ACCURACY_ROWS.items()}
    return rows.with_columns(credit(rows, scorer)).select(**means).row(0, named=True)
