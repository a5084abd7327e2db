"""Which of a table's columns hold the options, the answers, and the marks of open and closed questions."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import polars as pl

from seqa_core.columns import Names, candidates, choose_columns
from seqa_core.questions.conversations import CONVERSATION_NAMES
from seqa_core.questions.options import COLUMN_SERIES, OPTION_SIGNS, option_columns
from seqa_core.tables import column_name

KEY_NAMES = (
    *("answer_label", "answer_letter", "answer_key", "answer_idx", "answer_index", "answer_option"),
    *("correct_option", "correct_choice", "correct_letter", "correct_index", "gt_letter", "cop"),
)
"""Columns that name the right option."""
LAYOUT_NAMES = {*KEY_NAMES, "correct", *CONVERSATION_NAMES, *(name for series in COLUMN_SERIES for name in series)}
"""The columns that may be needed beside those of `columns.NAMES`."""

_MARKS = {
    "open": re.compile(r"open([ _-]?ended)?|free[ _-]?(form|text)|short[ _-]?answer"),
    "closed": re.compile(r"closed?([ _-]?ended)?|yes[ _/-]?no|binary|(multi(ple)?|single)[ _-]?choice|mcq?"),
}
_FLAGS = {"", "true", "false", "0", "1", "0.0", "1.0"}


class Selection(NamedTuple):
    """The user's columns for ours."""

    single: dict[str, str]
    options: list[str]
    """One column with all options, or one for each."""
    answers: list[str]
    """Every column that could be the reference."""


def select_columns(table: pl.DataFrame, names: Names, mapping: Mapping[str, str], source: str) -> Selection:
    """Choose the table's columns. The arguments are those of `standard_table`."""
    single = choose_columns(table, names, mapping, source)
    options = [single.pop("options")] if "options" in single else []
    if not options and "options" not in mapping:
        options = option_columns(set(table.columns) - set(map(column_name, mapping.values())))

    answers = [single.pop("answer")] if "answer" in single else []
    if "answer" not in mapping:
        keys = KEY_NAMES if options or not answers else ()
        answers = candidates(table, (*names["answer"], *keys), mapping)
        # In a predictions file, `correct` says whether the reply was right.
        if not answers and "correct" in table.columns and not _values(table["correct"]) <= _FLAGS:
            answers = ["correct"]

    if single.get("patient") == "subject" and "patient" not in mapping and _is_topic(table, single, bool(options)):
        del single["patient"]

    is_unmarked = "answer_type" not in {*single, *mapping}
    if is_unmarked and "question_type" in table.columns and _are_marks(table["question_type"]):
        single.pop("question_type", None)
        single["answer_type"] = "question_type"
    return Selection(single, options, answers)


def open_or_closed(mark: str) -> str:
    """A mark in our spelling. One that is neither comes back as it is.

    >>> open_or_closed("Multiple-Choice"), open_or_closed("OPEN "), open_or_closed("number")
    ('closed', 'open', 'number')
    """
    return next((kind for kind, pattern in _MARKS.items() if pattern.fullmatch(mark.strip().lower())), mark)


def with_input_in_instruction(table: pl.DataFrame, names: Names, mapping: Mapping[str, str]) -> pl.DataFrame:
    """The table with the whole question in `instruction`, if it is divided as Alpaca's layout divides it."""
    if "question" in mapping or candidates(table, names["question"], mapping)[:2] != ["instruction", "input"]:
        return table
    both = pl.concat_str("instruction", "input", separator="\n", ignore_nulls=True).str.strip_chars()
    return table.with_columns(instruction=both).drop("input")


def _is_topic(table: pl.DataFrame, single: Mapping[str, str], has_options: bool) -> bool:
    """Whether `subject` is that of an exam, such as "Anatomy"."""
    is_exam = has_options or ("question" in single and table[single["question"]].str.contains(OPTION_SIGNS).all())
    return is_exam and not table["subject"].str.contains(r"\d").any()


def _values(column: pl.Series) -> set[str]:
    return {value.strip().lower() for value in column.unique().drop_nulls()}


def _are_marks(column: pl.Series) -> bool:
    values = _values(column) - {""}
    return bool(values - {"yes/no"}) and all(open_or_closed(value) in _MARKS for value in values)
