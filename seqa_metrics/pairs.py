"""Pair accuracy: whether one question gets "yes" on the right images and "no" on the others."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from seqa_metrics.grading import YES_OR_NO
from seqa_metrics.inputs import Values, given
from seqa_metrics.intervals import RESAMPLES, Estimate, Resampler
from seqa_metrics.scorers import Judge, graded

QUESTIONS_AT_ONCE = 32
"""Questions are resampled in chunks, so that memory does not grow with questions times images."""
MANY_QUESTIONS = 10_000
FEW_RESAMPLES = 100
"""With more than `MANY_QUESTIONS` paired questions, the interval is narrow and slow to find, so this many must do."""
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

    A question's weight is the smaller of its two counts. Whatever ignores the image scores 0.

    Args:
        predictions: Each row's reply, as the model gave it.
        references: Each row's right answer.
        questions: Each row's question. Rows are paired if their question and options are equal to the letter.
        scorer: `auto`, `exact`, `lenient`, `recall` or `judge`.
        options: For each row, a list of its options' texts, or `None`.
        other_answers: For each row, a list of further accepted answers, or `None`.
        judge: The LLM of the `judge` scorer: an `Endpoint`, or a name such as `openai:MODEL`.

    Returns:
        A fraction from 0 to 1, or `None` if no question has both answers.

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
    resamples = FEW_RESAMPLES if cells["question"].n_unique() > MANY_QUESTIONS else RESAMPLES
    weightings = np.vstack([np.ones(resampler.size), resampler.weights[:resamples]])
    weighted_sum, weight_sum = np.zeros(len(weightings)), np.zeros(len(weightings))
    for yes_rows, yes_right, no_rows, no_right in _totals(cells, weightings):
        weight = np.minimum(yes_rows, no_rows)
        product = yes_right * no_right / np.maximum(yes_rows * no_rows, 1)
        weighted_sum += (weight * product).sum(axis=1)
        weight_sum += weight.sum(axis=1)
    with np.errstate(invalid="ignore"):
        means = weighted_sum / weight_sum
    blocks, pairs = cells["block"].n_unique(), int(weight_sum[0])
    if blocks < 2:
        return Estimate.unknown(float(means[0]))
    draws = np.full(RESAMPLES, np.nan)
    draws[:resamples] = means[1:]
    return Estimate(float(means[0]), draws, trials=min(blocks, pairs))


def _cells(rows: pl.DataFrame) -> pl.DataFrame:
    """The counts for each question that has both answers, in each block. `question` numbers those questions."""
    if "questions" not in rows.columns:
        return pl.DataFrame()
    # Two spellings are two questions: a blind model could answer one with yes and the other with no.
    asked = pl.struct(name for name in ("questions", "options") if name in rows.columns)
    rows = rows.filter(pl.col("truth").is_in(YES_OR_NO), pl.col("questions") != "").select(
        "block",
        question=asked.hash(),
        is_yes=pl.col("truth") == "yes",
        # Not `credit`: a row that accepts both answers would give it to a blind model.
        is_right=((pl.col("credit") == 1) & (pl.col("vote") == pl.col("truth"))),
    )
    has_both = (pl.col("is_yes").any() & ~pl.col("is_yes").all()).over("question")
    paired = rows.filter(has_both).with_columns(question=pl.col("question").rank("dense") - 1)
    counts = paired.select(
        "question",
        "block",
        yes_rows="is_yes",
        yes_right=pl.col("is_yes") & pl.col("is_right"),
        no_rows=~pl.col("is_yes"),
        no_right=~pl.col("is_yes") & pl.col("is_right"),
    )
    return counts.group_by("question", "block").sum().sort("question")


def _totals(cells: pl.DataFrame, weightings: NDArray[np.float64]) -> Iterator[NDArray[np.float64]]:
    """For each chunk of questions: each count's total, under each weighting of the blocks, for each question."""
    chunks, questions = np.divmod(cells["question"].to_numpy(), QUESTIONS_AT_ONCE)
    all_blocks, all_counts = cells["block"].to_numpy(), cells.select(_COUNTS).to_numpy()
    for chunk in np.split(np.arange(cells.height), np.flatnonzero(np.diff(chunks)) + 1):
        blocks, place = np.unique(all_blocks[chunk], return_inverse=True)
        counts = np.zeros((len(_COUNTS), len(blocks), QUESTIONS_AT_ONCE))
        counts[:, place, questions[chunk]] = all_counts[chunk].T
        yield weightings[:, blocks] @ counts
