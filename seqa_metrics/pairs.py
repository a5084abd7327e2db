"""Pair accuracy: whether one question gets "yes" on the right images and "no" on the others."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from seqa_metrics.inputs import Values, given
from seqa_metrics.intervals import Estimate, Resampler
from seqa_metrics.scorers import Judge, graded

QUESTIONS_AT_ONCE = 64
"""Questions are resampled in chunks, so that memory does not grow with questions times images."""
_COUNTS = ("yes_rows", "yes_right", "no_rows", "no_right")


def pair_accuracy(
    predictions: Values,
    references: Values,
    questions: Values,
    scorer: str = "auto",
    *,
    options: Values | None = None,
    other_answers: Values | None = None,
    judge: "Judge | None" = None,
) -> float | None:
    """The accuracy on a question's yes rows times that on its no rows, averaged over the questions that have both.

    A question's weight is the smaller of its two counts. Whatever ignores the image scores 0. The result is `None`
    if no question has both answers. The arguments are those of `vqa_accuracy`.

    >>> pair_accuracy(["yes", "no", "yes"], ["yes", "no", "no"], ["Is there a mass?"] * 3)
    0.5
    >>> pair_accuracy(["yes", "yes", "yes"], ["yes", "no", "no"], ["Is there a mass?"] * 3)
    0.0
    """
    more = given(options=options, other_answers=other_answers)
    rows = graded(scorer, judge, predictions=predictions, references=references, questions=questions, **more)
    one_block = Resampler(pl.zeros(rows.height, pl.Int8, eager=True))
    return estimate_pair_accuracy(rows.with_columns(one_block.blocks), one_block).point


def estimate_pair_accuracy(rows: pl.DataFrame, resampler: Resampler) -> Estimate:
    """Pair accuracy and its resamples, from graded rows with their `block`."""
    cells = _cells(rows)
    if cells.is_empty():
        return Estimate.unknown()
    # The first weighting is the data as it is, and the others are the resamples.
    weightings = np.vstack([np.ones(resampler.size), resampler.weights])
    weighted_sum, weight_sum = np.zeros(len(weightings)), np.zeros(len(weightings))
    for yes_rows, yes_right, no_rows, no_right in _totals(cells, weightings):
        weight = np.minimum(yes_rows, no_rows)
        product = yes_right * no_right / np.maximum(yes_rows * no_rows, 1)
        weighted_sum += (weight * product).sum(axis=1)
        weight_sum += weight.sum(axis=1)
    with np.errstate(invalid="ignore"):
        means = weighted_sum / weight_sum
    if cells["block"].n_unique() < 2:
        return Estimate.unknown(float(means[0]))
    return Estimate(float(means[0]), means[1:])


def _cells(rows: pl.DataFrame) -> pl.DataFrame:
    """The counts for each question that has both answers, in each block. `question` numbers those questions."""
    if "questions" not in rows.columns:
        return pl.DataFrame()
    # Two spellings are two questions: a blind model could answer one with yes and the other with no.
    asked = [name for name in ("questions", "options") if name in rows.columns]
    is_yes, is_no, is_right = pl.col("truth") == "yes", pl.col("truth") == "no", pl.col("credit") == 1
    # A row that accepts both answers says nothing about the image.
    answered_as_truth = is_right & (pl.col("reading") == pl.col("truth"))
    cells = (
        rows.filter(is_yes | is_no, pl.col("questions").str.contains(r"\S"))
        .group_by(*asked, "block")
        .agg(
            yes_rows=is_yes.sum(),
            yes_right=(is_yes & answered_as_truth).sum(),
            no_rows=is_no.sum(),
            no_right=(is_no & answered_as_truth).sum(),
        )
    )
    totals = cells.group_by(asked).agg(pl.col("yes_rows", "no_rows").sum())
    paired = totals.filter(pl.col("yes_rows") > 0, pl.col("no_rows") > 0).select(asked).sort(asked)
    return cells.join(paired.with_row_index("question"), on=asked, nulls_equal=True).sort("question")


def _totals(cells: pl.DataFrame, weightings: NDArray[np.float64]) -> Iterator[NDArray[np.float64]]:
    """For each chunk of questions: each count's total, under each weighting of the blocks, for each question."""
    for chunk in cells.with_columns(chunk=pl.col("question") // QUESTIONS_AT_ONCE).partition_by("chunk"):
        blocks, place = np.unique(chunk["block"].to_numpy(), return_inverse=True)
        question = chunk["question"].to_numpy() % QUESTIONS_AT_ONCE
        counts = np.zeros((len(_COUNTS), len(blocks), question.max() + 1))
        counts[:, place, question] = chunk.select(_COUNTS).to_numpy().T
        yield weightings[:, blocks] @ counts
