"""Accuracy over all, open and closed questions."""

import polars as pl

from seqa_metrics.inputs import Values, given
from seqa_metrics.scorers import Judge, graded

ACCURACY_ROWS = {
    "accuracy": pl.col("answer_types").is_not_null(),
    "accuracy_open": pl.col("answer_types") == "open",
    "accuracy_closed": pl.col("answer_types") == "closed",
}


def vqa_accuracy(
    predictions: Values,
    references: Values,
    answer_types: Values,
    scorer: str = "auto",
    *,
    questions: Values | None = None,
    options: Values | None = None,
    other_answers: Values | None = None,
    judge: "Judge | None" = None,
) -> dict[str, float | None]:
    """The share of right answers among all, open and closed questions; `None` for a kind with no rows.

    Args:
        predictions: Each row's reply, as the model gave it.
        references: Each row's right answer.
        answer_types: "open" or "closed" for each row.
        scorer: `auto`, `exact`, `lenient`, `recall` or `judge`.
        questions: Each row's question. Without it, a sentence that only implies yes or no cannot be read.
        options: For each row, a list of its options' texts, or `None`.
        other_answers: For each row, a list of further accepted answers, or `None`.
        judge: The LLM of the `judge` scorer: an `Endpoint`, or a name such as `openai:MODEL`.

    Returns:
        `accuracy`, `accuracy_open` and `accuracy_closed`, each a fraction from 0 to 1.

    >>> vqa_accuracy(["yes", "liver"], ["Yes", "lung"], ["closed", "open"])
    {'accuracy': 0.5, 'accuracy_open': 0.0, 'accuracy_closed': 1.0}
    """
    more = given(questions=questions, options=options, other_answers=other_answers)
    rows = graded(scorer, judge, predictions=predictions, references=references, answer_types=answer_types, **more)
    means = {name: pl.col("credit").filter(where).mean() for name, where in ACCURACY_ROWS.items()}
    return rows.select(**means).row(0, named=True)
