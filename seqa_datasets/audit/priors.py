"""Answer priors for each question type, and how they shift between splits."""

from typing import Any

import polars as pl

from seqa_metrics.normalization import normalize_answers

TOP_ANSWERS = 3


def priors(train: pl.DataFrame, rows: pl.DataFrame) -> dict[str, Any]:
    """Compare how often each answer is right in two splits.

    Args:
        train: The training rows.
        rows: The rows of an evaluation split.

    Returns:
        For each question type of `rows`, commonest first: the number of its `rows`; the shares of its commonest
        answers in `train` and in `evaluation`; and the `shift` between the two. That is the total variation distance,
        which is 0 for the same prior and 1 for answers with nothing in common.

    >>> train = pl.DataFrame({"question_type": "yes/no", "answer": ["yes", "yes", "yes", "no"]})
    >>> priors(train, train.filter(answer="no"))["yes/no"]["shift"]
    0.75
    """
    result = {}
    for kind in rows["question_type"].value_counts().sort("count", "question_type", descending=True)["question_type"]:
        before, after = (answer_shares(table.filter(question_type=kind)["answer"]) for table in (train, rows))
        top = dict.fromkeys([*list(before)[:TOP_ANSWERS], *list(after)[:TOP_ANSWERS]])
        result[kind] = {
            "rows": rows.filter(question_type=kind).height,
            "shift": 1 - sum(min(share, before.get(answer, 0)) for answer, share in after.items()),
            "train": {answer: before.get(answer, 0) for answer in top},
            "evaluation": {answer: after.get(answer, 0) for answer in top},
        }
    return result


def answer_shares(answers: pl.Series) -> dict[str, float]:
    """Each normalised answer's share, commonest first."""
    shares = normalize_answers(answers).rename("answer").value_counts(normalize=True, name="share")
    return dict(shares.sort("share", "answer", descending=[True, False]).rows())
