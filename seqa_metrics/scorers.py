"""Answer scorers. Each reply is read once, and its reading gives both its credit and its vote in a group."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeAlias

import polars as pl

from seqa_core.errors import SeqaError, unknown
from seqa_metrics.grading import TRUTH_VALUES, YES_OR_NO, grade_case
from seqa_metrics.inputs import LIST_INPUTS, Values, columns
from seqa_metrics.normalization import normalize_answers
from seqa_metrics.reading import may_commit_to_nothing
from seqa_metrics.reading.markup import MAY_HAVE_MARKUP, unwrap
from seqa_metrics.reading.options import MAY_LIST_OPTIONS

if TYPE_CHECKING:
    from seqa_core.llm import Endpoint

Judge: TypeAlias = "Endpoint | str"
"""The LLM of the `judge` scorer: an endpoint, or its name, as in `openai:MODEL`."""

SCORERS = ("auto", "exact", "lenient", "recall", "judge")
SENTENCE_SHARE = 0.05
"""`auto` reads leniently once this share of the replies are sentences."""
# A sentence has eight words, or has two and ends in a full stop, or starts with "Yes, ", or has a common verb.
_SENTENCE = r"(?i)(\S+\s+){7}\S|\w\W*\s.*[.!]$|^(yes|no)[,.;:!]\s|\s(is|are|was|were|has|shows|appears)\b"
_HAS_A_LETTER = r"\b[A-F]\b"
_ABOUT_THE_QUESTION = ("references", "questions", "options", "other_answers", "answer_types")
_CASE = ("text", *_ABOUT_THE_QUESTION)
"""All that bears on a grade, in the order of `grade_case`'s arguments. `text` is the reply without its markup."""


def is_correct(prediction: str, reference: str, scorer: str = "auto", question: str | None = None) -> bool:
    """Score one reply.

    Args:
        prediction: The reply, as the model gave it.
        reference: The right answer.
        scorer: `auto`, `exact`, `lenient` or `recall`.
        question: The question. It lets a sentence imply yes or no, and may list lettered options.

    Returns:
        Whether the reply earns full credit. An empty one never does.

    >>> is_correct("Two.", "2"), is_correct("56 cm", "5.6 cm"), is_correct("Normal.", "no", "lenient")
    (True, False, False)
    """
    row = graded(scorer, None, predictions=[prediction], references=[reference], questions=[question or ""])
    return bool(row["credit"][0] == 1)


def graded(scorer: str, judge: "Judge | None", **inputs: Values) -> pl.DataFrame:
    """A metric's inputs as checked columns, with those that `grade` adds."""
    rows = columns(**inputs)
    return grade(rows, choose_scorer(scorer, [rows], judge), judge)


def choose_scorer(scorer: str, tables: Iterable[pl.DataFrame], judge: "Judge | None" = None) -> str:
    """The scorer's name, with `auto` resolved.

    That is `judge` if one is given, `lenient` if any table's replies are sentences, and otherwise `exact`.
    """
    if scorer not in SCORERS:
        raise unknown("scorer", scorer, SCORERS)
    if judge is not None:
        if scorer not in ("auto", "judge"):
            raise SeqaError(f"A judge is given, but the {scorer} scorer would not use it. Give --scorer judge.")
        return "judge"
    if scorer != "auto":
        return scorer
    return "lenient" if any(map(replies_are_sentences, tables)) else "exact"


def replies_are_sentences(rows: pl.DataFrame) -> bool:
    """Whether enough replies read as sentences. A classifier's long answer does not, as it is some row's reference."""
    counts = rows["predictions"].drop_nulls().value_counts()
    texts = _unwrapped(counts["predictions"])
    known = rows["references"].unique().str.to_lowercase() if "references" in rows.columns else texts.clear()
    is_sentence = texts.str.contains(_SENTENCE) & ~texts.str.to_lowercase().is_in(known.implode())
    sentences = int(counts["count"].filter(is_sentence).sum())
    return sentences >= SENTENCE_SHARE * max(rows["predictions"].count(), 1)


def grade(rows: pl.DataFrame, scorer: str, judge: "Judge | None" = None) -> pl.DataFrame:
    """Add each row's `credit` from 0 to 1, its `reading`, its `vote`, and its normalised reference as `truth`.

    `rows` has `predictions`, and perhaps `references`, `questions`, `options`, `other_answers` and `answer_types`.
    A missing or blank prediction earns nothing, and its reading is null. A reply that commits to nothing has an empty
    reading. The vote of both is null, so that they agree with no other reply. The `judge` scorer also adds
    `is_referred`, for the rows that it was asked about, and its `verdict` on them.
    """
    if scorer == "judge" and judge is None:
        raise SeqaError("The judge scorer needs an LLM. Give --judge ENDPOINT, or judge= in Python.")
    cases = _cases(rows)
    has_choices = (cases["options"].list.len() > 0) | cases["questions"].str.contains(MAY_LIST_OPTIONS)
    grades, is_unsettled = _grade_by_equality(cases, scorer)
    needs_reading = is_unsettled | has_choices | (cases["other_answers"].list.len() > 0)
    if needs_reading.any():
        read_grades = _read_cases(cases.filter(needs_reading), scorer)
        places = needs_reading.arg_true()
        grades = pl.DataFrame([column.scatter(places, read_grades[column.name]) for column in grades])
    if judge is not None:
        grades = _with_verdicts(cases, grades, has_choices, judge)
    is_given = rows["predictions"].str.contains(r"\S")
    grades = grades.with_columns(
        reading=pl.when(is_given).then("reading"), vote=pl.when(is_given & (pl.col("vote") != "")).then("vote")
    )
    return rows.with_columns(grades)


def _grade_by_equality(cases: pl.DataFrame, scorer: str) -> tuple[pl.DataFrame, pl.Series]:
    """Compare whole columns of short answers, which settles most rows far faster than reading each one would.

    Returns the grades, and whether each row is unsettled, so that its reply must be read after all.
    """
    texts = cases["text"]
    is_sentence = _matches(texts, _SENTENCE)
    said = normalize_answers(texts.zip_with(~is_sentence, pl.Series([""]))).replace(TRUTH_VALUES)
    truth = normalize_answers(cases["references"]).replace(TRUTH_VALUES)
    is_match = (said == truth) & (said != "")
    grades = pl.DataFrame({"credit": is_match.cast(pl.Float64), "reading": said, "vote": said, "truth": truth})

    is_plain_yes_or_no = said.is_in(YES_OR_NO) & truth.is_in(YES_OR_NO)
    is_unsettled = ~is_match & ~is_plain_yes_or_no
    if scorer == "exact":  # Here a short reply stands for itself, unless it may be a letter or an evasion.
        short_replies = texts.filter(is_unsettled & ~is_sentence).unique()
        evasions = pl.Series([text for text in short_replies if may_commit_to_nothing(text)], dtype=pl.String)
        is_unsettled &= is_sentence | texts.is_in(evasions.implode()) | _matches(texts, _HAS_A_LETTER)
    return grades, is_unsettled


def _with_verdicts(cases: pl.DataFrame, grades: pl.DataFrame, has_choices: pl.Series, judge: Judge) -> pl.DataFrame:
    """Let the LLM decide the open rows that the rules left uncredited."""
    from seqa_metrics.judge import Case, verdicts  # The other scorers should not wait for the LLM client to load.

    has_open_answer = ~grades["truth"].str.contains("^(?:yes|no|[a-f]|)$") & (cases["answer_types"] != "closed")
    is_referred = has_open_answer & ~has_choices & (grades["credit"] == 0) & (cases["text"] != "")
    accepted = pl.concat_list("references", "other_answers")
    referred = [Case(*row) for row in cases.filter(is_referred).select("questions", accepted, "text").iter_rows()]
    verdict = pl.repeat(None, cases.height, dtype=pl.Boolean, eager=True)
    verdict = verdict.scatter(is_referred.arg_true(), pl.Series(verdicts(referred, judge), dtype=pl.Boolean))
    return grades.with_columns(
        credit=pl.when(verdict).then(1.0).otherwise("credit"),
        # A reply that the judge credits did answer, even if the rules found no answer in it.
        reading=pl.when(verdict & (grades["reading"] == "")).then("truth").otherwise("reading"),
        vote=pl.when(verdict).then("truth").otherwise("vote"),
        is_referred=is_referred,
        verdict=verdict,
    )


def _cases(rows: pl.DataFrame) -> pl.DataFrame:
    """All that bears on a grade, with empty values for what the rows lack."""
    no_texts = pl.lit([], pl.List(pl.String))
    given = {}
    for name in _ABOUT_THE_QUESTION:
        empty = no_texts if name in LIST_INPUTS else pl.lit("")
        given[name] = pl.col(name).fill_null(empty) if name in rows.columns else empty
    return rows.with_columns(text=_unwrapped(rows["predictions"].fill_null("")), **given).select(_CASE)


def _matches(texts: pl.Series, pattern: str) -> pl.Series:
    """`str.contains`, computed once for each distinct text."""
    distinct = texts.unique()
    return texts.is_in(distinct.filter(distinct.str.contains(pattern)).implode())


def _unwrapped(replies: pl.Series) -> pl.Series:
    distinct = replies.unique()
    marked = distinct.filter(distinct.str.contains(MAY_HAVE_MARKUP))
    return replies.replace(marked, pl.Series([unwrap(reply) for reply in marked], dtype=pl.String)).str.strip_chars()


def _read_cases(cases: pl.DataFrame, scorer: str) -> pl.DataFrame:
    """The cases with their grades. Each distinct case is read once."""
    distinct = cases.unique(maintain_order=True)
    grades = [grade_case(scorer, *case) for case in distinct.iter_rows()]
    schema = {"credit": pl.Float64, "reading": pl.String, "vote": pl.String, "truth": pl.String}
    distinct = distinct.hstack(pl.DataFrame(grades, schema, orient="row"))
    return cases.join(distinct, on=_CASE, how="left", maintain_order="left")
