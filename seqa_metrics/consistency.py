"""How well answers hold across the phrasings of one question, which form a group."""

from math import comb
from typing import Any

import numpy as np
import polars as pl

from seqa_metrics.inputs import Values, columns
from seqa_metrics.normalization import normalize_answers
from seqa_metrics.scorers import credit

MAX_K = 100
"""Where the consensus curve stops, whatever the size of the largest group."""


def tar_sc(predictions: Values, references: Values, group_ids: Values, scorer: str = "exact") -> float:
    """The mean over groups of the accuracy within each group.

    >>> tar_sc(list("aaabc" "ddef"), list("aaaaa" "dddd"), [0] * 5 + [1] * 4)
    0.55
    """
    groups = _tally(predictions, references, group_ids, scorer)
    return float(np.mean((groups["credit"] / groups["size"]).to_numpy()))


def consensus(predictions: Values, references: Values, group_ids: Values, scorer: str = "exact") -> dict[int, float]:
    """CS(k) for each k: the chance that k phrasings drawn from a group are all answered right (Shah et al. 2019).

    >>> consensus(["a", "a", "a", "b"], ["a"] * 4, [0] * 4)
    {1: 0.75, 2: 0.5, 3: 0.25, 4: 0.0}
    """
    return consensus_curve(_tally(predictions, references, group_ids, scorer))


def consistency_level(predictions: Values, group_ids: Values) -> dict[str, Any]:
    """The count of each group's most frequent prediction: its mean, and how many groups have each count.

    >>> consistency_level(["a", "A", "b", "c"], [0, 0, 0, 1])
    {'consistency_level': 1.5, 'consistency_histogram': {1: 1, 2: 1}}
    """
    rows = columns(predictions=predictions, group_ids=group_ids)
    return level_summary(tally_groups(rows.with_columns(vote=normalize_answers(rows["predictions"]))))


def tally_groups(rows: pl.DataFrame, *more: pl.Expr) -> pl.DataFrame:
    """Each group's size; from `credit`, its sum and the fully correct rows; and from `vote`, the consistency level."""
    earned, figures = pl.col("credit"), [pl.len().alias("size"), *more]
    if "credit" in rows.columns:
        figures += [earned.sum(), (earned == 1).sum().alias("correct")]
    if "vote" in rows.columns:
        rows = rows.with_columns(votes=pl.col("vote").count().over("group_ids", "vote"))
        figures.append(pl.col("votes").max().alias("level"))
    return rows.group_by("group_ids", maintain_order=True).agg(figures)


def consensus_curve(groups: pl.DataFrame) -> dict[int, float]:
    kinds = groups.group_by("size", "correct").len().sort("size", "correct").rows()
    curve = {}
    for k in range(1, min(kinds[-1][0], MAX_K) + 1):
        eligible = [(size, correct, count) for size, correct, count in kinds if size >= k]
        total = sum(count * (comb(correct, k) / comb(size, k)) for size, correct, count in eligible)
        curve[k] = total / sum(count for _, _, count in eligible)
    return curve


def level_summary(groups: pl.DataFrame) -> dict[str, Any]:
    histogram = dict(groups["level"].value_counts().sort("level").rows())
    return {"consistency_level": groups["level"].mean(), "consistency_histogram": histogram}


def _tally(predictions: Values, references: Values, group_ids: Values, scorer: str) -> pl.DataFrame:
    rows = columns(predictions=predictions, references=references, group_ids=group_ids)
    return tally_groups(rows.with_columns(credit(rows, scorer)))
