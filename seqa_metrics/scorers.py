"""Answer scorers: how much credit one prediction earns."""

from collections.abc import Callable

import polars as pl

from seqa_core.errors import choose
from seqa_metrics.inputs import columns
from seqa_metrics.normalization import normalize_answers

Scorer = Callable[[pl.DataFrame], pl.Series]
"""From `predictions`, `references` and perhaps `questions` to each row's credit, between 0 and 1."""


def exact(rows: pl.DataFrame) -> pl.Series:
    predictions = normalize_answers(rows["predictions"])
    return (predictions == normalize_answers(rows["references"])) & (predictions != "")


SCORERS: dict[str, Scorer] = {"exact": exact}


def credit(rows: pl.DataFrame, scorer: str) -> pl.Series:
    """Each row's credit under the named scorer."""
    return choose("scorer", scorer, SCORERS)(rows).cast(pl.Float64).rename("credit")


def is_correct(prediction: str, reference: str, scorer: str = "exact", question: str | None = None) -> bool:
    """Whether a prediction earns full credit. An empty prediction never does.

    >>> is_correct("Two.", "2"), is_correct("56 cm", "5.6 cm")
    (True, False)
    """
    row = columns(predictions=[prediction], references=[reference], questions=[question or ""])
    return bool(credit(row, scorer)[0] == 1)
