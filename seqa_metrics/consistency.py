"""How well answers hold across the phrasings of one question, which form a group."""

from math import comb
from typing import Any

import polars as pl

from seqa_metrics.inputs import Values, given
from seqa_metrics.scorers import Judge, graded

MAX_K = 100
"""Where the consensus curve stops, whatever the size of the largest group."""
GROUP_ACCURACY = pl.col("credit") / pl.col("size")


def tar_sc(
    predictions: Values,
    references: Values,
    group_ids: Values,
    scorer: str = "auto",
    *,
    questions: Values | None = None,
    options: Values | None = None,
    other_answers: Values | None = None,
    judge: "Judge | None" = None,
) -> float:
    """TAR-SC: the mean over groups of the accuracy within each group.

    Args:
        predictions: Each row's reply, as the model gave it.
        references: Each row's right answer.
        group_ids: Each row's group. The phrasings of one question share a group.
        scorer: `auto`, `exact`, `lenient`, `recall` or `judge`.
        questions: Each row's question. Without it, a sentence that only implies yes or no cannot be read.
        options: For each row, a list of its options' texts, or `None`.
        other_answers: For each row, a list of further accepted answers, or `None`.
        judge: The LLM of the `judge` scorer: an `Endpoint`, or a name such as `openai:MODEL`.

    Returns:
        A fraction from 0 to 1. With groups of equal size, it equals the accuracy.

    The paper's example has 3 of 5 right in one group, and 2 of 4 in the other:

    >>> predictions = ["yes", "yes", "yes", "no", "no", "liver", "liver", "lung", "heart"]
    >>> tar_sc(predictions, references=["yes"] * 5 + ["liver"] * 4, group_ids=[0] * 5 + [1] * 4)
    0.55
    """
    more = given(questions=questions, options=options, other_answers=other_answers)
    rows = graded(scorer, judge, predictions=predictions, references=references, group_ids=group_ids, **more)
    return tally_groups(rows).select(GROUP_ACCURACY.mean()).item()


def consensus(
    predictions: Values,
    references: Values,
    group_ids: Values,
    scorer: str = "auto",
    *,
    questions: Values | None = None,
    options: Values | None = None,
    other_answers: Values | None = None,
    judge: "Judge | None" = None,
) -> dict[int, float]:
    """CS(k): the chance that k phrasings drawn from a group are all answered right (Shah et al. 2019).

    Args:
        predictions: Each row's reply, as the model gave it.
        references: Each row's right answer.
        group_ids: Each row's group. The phrasings of one question share a group.
        scorer: `auto`, `exact`, `lenient`, `recall` or `judge`.
        questions: Each row's question. Without it, a sentence that only implies yes or no cannot be read.
        options: For each row, a list of its options' texts, or `None`.
        other_answers: For each row, a list of further accepted answers, or `None`.
        judge: The LLM of the `judge` scorer: an `Endpoint`, or a name such as `openai:MODEL`.

    Returns:
        CS(k) by k, from 1 to the size of the largest group. Each is a mean over the groups with at least k rows.

    >>> consensus(["yes", "yes", "yes", "no"], references=["yes"] * 4, group_ids=[0] * 4)
    {1: 0.75, 2: 0.5, 3: 0.25, 4: 0.0}
    """
    more = given(questions=questions, options=options, other_answers=other_answers)
    rows = graded(scorer, judge, predictions=predictions, references=references, group_ids=group_ids, **more)
    return consensus_curve(tally_groups(rows))


def consistency_level(
    predictions: Values,
    group_ids: Values,
    scorer: str = "auto",
    *,
    references: Values | None = None,
    questions: Values | None = None,
    options: Values | None = None,
    other_answers: Values | None = None,
    judge: "Judge | None" = None,
) -> dict[str, Any]:
    """The count of each group's most frequent answer, right or wrong. A reply that commits to nothing is no answer.

    Args:
        predictions: Each row's reply, as the model gave it.
        group_ids: Each row's group. The phrasings of one question share a group.
        scorer: `auto`, `exact`, `lenient`, `recall` or `judge`.
        references: Each row's right answer. With it, two right open answers agree however they are worded.
        questions: Each row's question. Without it, a sentence that only implies yes or no cannot be read.
        options: For each row, a list of its options' texts, or `None`.
        other_answers: For each row, a list of further accepted answers, or `None`.
        judge: The LLM of the `judge` scorer: an `Endpoint`, or a name such as `openai:MODEL`.

    Returns:
        `consistency_level`, the mean of the counts, and `consistency_histogram`, how many groups have each count.

    >>> consistency_level(["Yes, it is.", "yes", "no", "liver"], [0, 0, 0, 1])
    {'consistency_level': 1.5, 'consistency_histogram': {1: 1, 2: 1}}
    """
    more = given(references=references, questions=questions, options=options, other_answers=other_answers)
    return level_summary(tally_groups(graded(scorer, judge, predictions=predictions, group_ids=group_ids, **more)))


def tally_groups(rows: pl.DataFrame, *more: pl.Expr) -> pl.DataFrame:
    """From graded rows: each group's `size`, summed `credit`, fully `correct` rows, and consistency `level`."""
    rows = rows.with_columns(votes=pl.col("vote").count().over("group_ids", "vote"))
    return rows.group_by("group_ids", maintain_order=True).agg(
        *more,
        size=pl.len(),
        credit=pl.col("credit").sum(),
        correct=(pl.col("credit") == 1).sum(),
        level=pl.col("votes").max(),
    )


def consensus_curve(groups: pl.DataFrame) -> dict[int, float]:
    """CS(k) for each k, from tallied groups."""
    kinds = groups.group_by("size", "correct").len().sort("size", "correct").rows()
    largest = max(size for size, _, _ in kinds)
    curve = {}
    for k in range(1, min(largest, MAX_K) + 1):
        eligible = [(size, correct, count) for size, correct, count in kinds if size >= k]
        total = sum(count * (comb(correct, k) / comb(size, k)) for size, correct, count in eligible)
        curve[k] = total / sum(count for _, _, count in eligible)
    return curve


def level_summary(groups: pl.DataFrame) -> dict[str, Any]:
    """The mean consistency level and its histogram, from tallied groups."""
    histogram = dict(groups["level"].value_counts().sort("level").rows())
    return {"consistency_level": groups["level"].mean(), "consistency_histogram": histogram}
