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
ANSWER_TYPE_SPELLINGS = {"close": "closed", "closed-ended": "closed", "yes/no": "closed", "open-ended": "open"}
MAX_QUESTION_LENGTH = 2000

_QUESTION_WORD = r"(?i)\b(what|which|where|how|why|describe)\b"
_WORD = re.compile(r"\d+(?:\.\d+)+|[^\W_]+|[<>%+]")


def question_type(question: pl.Expr) -> pl.Expr:
    """A question's first question word, else `yes/no`."""
    return question.str.extract(_QUESTION_WORD).str.to_lowercase().fill_null("yes/no")


def question_key(question: str) -> str:
    """A question without its case and punctuation: two questions with one key are the same question.

    >>> question_key("Is it  >1.5 cm, on X-ray?")
    'is it > 1.5 cm on x ray'
    """
    return " ".join(_WORD.findall(question.casefold()))
