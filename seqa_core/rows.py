"""The one row schema that datasets and predictions share."""

import re
from collections.abc import Mapping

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
LIST_COLUMNS = ("options", "more_images", "other_answers")
OPTIONAL_COLUMNS = (*LIST_COLUMNS, "patient")
"""A row without one of these has null there, and a dataset without one has no such column."""
SPLITS = ("train", "validation", "test")
YES_OR_NO = r"(?i)^\W*(yes|no)\W*$"
_ANSWER_TYPES = {"close": "closed", "closed-ended": "closed", "yes/no": "closed", "open-ended": "open"}

_QUESTION_WORD = r"(?i)\b(what|which|where|how|why|describe)\b"
_WORD = re.compile(r"\d+(?:\.\d+)+|[^\W_]+|[<>%+]")


def image_lists(rows: pl.DataFrame) -> pl.Expr:
    """Each row's images as one list: `image`, then any `more_images`."""
    if "more_images" not in rows.columns:
        return pl.concat_list("image")
    return pl.concat_list("image", pl.col("more_images").fill_null([]))


def has_several_images(rows: pl.DataFrame) -> bool:
    """Whether any row shows more than one image."""
    return "more_images" in rows.columns and bool((rows["more_images"].list.len() > 0).any())


def image_paths(rows: pl.DataFrame) -> list[str]:
    """Every image that the rows name, once each.

    >>> image_paths(pl.DataFrame({"image": ["a", "a"], "more_images": [None, ["b"]]}))
    ['a', 'b']
    """
    paths = rows["image"]
    if "more_images" in rows.columns:
        paths = pl.concat([paths, rows["more_images"].explode().drop_nulls()])
    return paths.unique(maintain_order=True).to_list()


def rename_images(rows: pl.DataFrame, names: Mapping[str, str]) -> pl.DataFrame:
    """The rows with each path in `image` and `more_images` replaced by its entry in `names`."""
    rows = rows.with_columns(pl.col("image").replace_strict(names, return_dtype=pl.String))
    if "more_images" in rows.columns:
        renamed = pl.element().replace_strict(names, return_dtype=pl.String)
        rows = rows.with_columns(pl.col("more_images").list.eval(renamed))
    return rows


def question_type(question: pl.Expr) -> pl.Expr:
    """A question's first question word, else `yes/no`."""
    return question.str.extract(_QUESTION_WORD).str.to_lowercase().fill_null("yes/no")


def answer_type(given: pl.Expr) -> pl.Expr:
    """The given type in our spelling. Without one, a row whose `answer` is yes or no is closed, and others are open."""
    yes_or_no = pl.col("answer").str.contains(YES_OR_NO)
    inferred = pl.when(yes_or_no).then(pl.lit("closed")).otherwise(pl.lit("open"))
    return given.str.strip_chars().str.to_lowercase().replace(_ANSWER_TYPES).fill_null(inferred)


def question_keys(questions: pl.Series) -> pl.Series:
    """`question_key` over a column, computed once for each distinct value."""
    distinct = questions.unique().drop_nulls()
    return questions.replace(distinct, pl.Series([question_key(question) for question in distinct], dtype=pl.String))


def question_words(question: pl.Expr) -> pl.Expr:
    """The words of `question_key`, as a list for each row."""
    return question.str.to_lowercase().str.extract_all(_WORD.pattern)


def question_key(question: str) -> str:
    """A question without its case and punctuation: two questions with one key are the same question.

    >>> question_key("Is it  >1.5 cm, on X-ray?")
    'is it > 1.5 cm on x ray'
    """
    return " ".join(_WORD.findall(question.casefold()))
