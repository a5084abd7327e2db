"""Answer scorers: how much credit one prediction earns."""

from collections import Counter
from collections.abc import Callable

import polars as pl

from seqa_core.errors import choose
from seqa_metrics.inputs import columns
from seqa_metrics.lenient import states_answer, words
from seqa_metrics.normalization import normalize_answers

Scorer = Callable[[pl.DataFrame], pl.Series]
"""From `predictions`, `references`, and perhaps `questions` and `answer_types`, to each row's credit from 0 to 1."""


def exact(rows: pl.DataFrame) -> pl.Series:
    predictions = normalize_answers(rows["predictions"])
    return (predictions == normalize_answers(rows["references"])) & (predictions != "")


def lenient(rows: pl.DataFrame) -> pl.Series:
    return _beyond_exact(rows, lambda reply, reference, question, kind: states_answer(reply, reference, question))


def recall(rows: pl.DataFrame) -> pl.Series:
    """LLaVA-Med's pair of figures: the share of an open answer's words that the reply has, and `lenient` if closed."""

    def score(reply: str, reference: str, question: str, kind: str) -> float:
        wanted = words(reference)
        if kind == "closed" or wanted in (["yes"], ["no"]):
            return states_answer(reply, reference, question)
        return (Counter(wanted) & Counter(words(reply))).total() / (len(wanted) or 1)

    return _beyond_exact(rows, score)


SCORERS: dict[str, Scorer] = {"exact": exact, "lenient": lenient, "recall": recall}


def credit(rows: pl.DataFrame, scorer: str) -> pl.Series:
    """Each row's credit under the named scorer."""
    return choose("scorer", scorer, SCORERS)(rows).cast(pl.Float64).rename("credit")


def is_correct(prediction: str, reference: str, scorer: str = "exact", question: str | None = None) -> bool:
    """Whether a prediction earns full credit. An empty prediction never does.

    >>> is_correct("Two.", "2"), is_correct("56 cm", "5.6 cm"), is_correct("Normal.", "no", "lenient")
    (True, False, False)
    """
    row = columns(predictions=[prediction], references=[reference], questions=[question or ""])
    return bool(credit(row, scorer)[0] == 1)


def _beyond_exact(rows: pl.DataFrame, score: Callable[[str, str, str, str], float]) -> pl.Series:
    """Full credit for an exact match. `score` judges each distinct case among the rest."""
    names = ("predictions", "references", "questions", "answer_types")
    cases = rows.select(**{name: name if name in rows.columns else pl.lit("") for name in names}).fill_null("")
    matched = exact(rows)
    distinct = cases.filter(~matched).unique()
    distinct = distinct.with_columns(
        credit=pl.Series([float(score(*case)) for case in distinct.iter_rows()], dtype=pl.Float64)
    )
    return cases.join(distinct, on=names, how="left", maintain_order="left")["credit"].fill_null(1)
