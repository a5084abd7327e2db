"""The one row schema that datasets and predictions share."""

import re

import polars as pl

COLUMNS = (
    "id",
    "group_id",
    "variant",
    "image",
    "image_id",
    "question",
    "answer",
    "answer_type",
    "question_type",
    "origin",
)
SPLITS = ("train", "validation", "test")
_ANSWER_TYPES = {"close": "closed", "closed-ended": "closed", "yes/no": "closed", "open-ended": "open"}

_QUESTION_WORD = r"(?i)\b(what|which|where|how|why|describe)\b"
_WORD = re.compile(r"\d+(?:\.\d+)+|[^\W_]+|[<>%+]")


def question_type(question: pl.Expr) -> pl.Expr:
    """A question's first question word, else `yes/no`."""
    return question.str.extract(_QUESTION_WORD).str.to_lowercase().fill_null("yes/no")


def answer_type(given: pl.Expr) -> pl.Expr:
    """The given type in our spelling. Without one, a row whose `answer` is yes or no is closed, and others are open."""
    yes_or_no = pl.col("answer").str.contains(r"(?i)^\W*(yes|no)\W*$")
    inferred = pl.when(yes_or_no).then(pl.lit("closed")).otherwise(pl.lit("open"))
    return given.str.strip_chars().str.to_lowercase().replace(_ANSWER_TYPES).fill_null(inferred)


def question_keys(questions: pl.Series) -> pl.Series:
    """`question_key` over a column, computed once for each distinct value."""
    distinct = questions.unique().drop_nulls()
    return questions.replace(distinct, pl.Series([question_key(question) for question in distinct], dtype=pl.String))


def question_key(question: str) -> str:
    """A question without its case and punctuation: two questions with one key are the same question.

    >>> question_key("Is it  >1.5 cm, on X-ray?")
    'is it > 1.5 cm on x ray'
    """
    return " ".join(_WORD.findall(question.casefold()))
