"""Completes a predictions file that is scored without its dataset."""

from pathlib import Path

import polars as pl

from seqa_bench.scoring.languages import OTHER_SCRIPT
from seqa_core.errors import SeqaError
from seqa_core.rows import YES_OR_NO, answer_type, question_type
from seqa_core.tables import filled

ENGLISH = r"(?i)^(en|eng|english)([_-]|$)"


def standing_alone(file: pl.DataFrame, path: Path, is_marked: bool, notes: list[str]) -> pl.DataFrame:
    """The rows of a file that holds its own references, with their answer types and question types.

    `is_marked` says whether the file has a column of answer types. What the user should know is added to `notes`.
    """
    if "answer" not in file.columns or not filled(file["answer"]):
        raise SeqaError(f"{path} has no reference answers. Give --data, or --column answer=NAME.")
    if "group_id" in file.columns and file["group_id"].has_nulls():
        raise SeqaError(f"{path}: data row {file['group_id'].is_null().arg_true()[0] + 1} has no group_id.")
    table = file.with_columns(pl.col("answer").fill_null(""))
    if count := (table["answer"] == "").sum():
        notes.append(f"{count:,} rows have no reference answer, and count as wrong.")
    table = _with_answer_types(table, is_marked, notes)
    if "question" in file.columns and "question_type" not in file.columns:
        table = _with_question_types(table)
    if "variant" not in file.columns and {"id", "group_id"} <= set(file.columns):
        is_original = table["id"] == table["group_id"]
        if is_original.any():
            table = table.with_columns(variant=(~is_original).cast(pl.Int32))
    return table.drop("language", "row_number", strict=False)


def _with_answer_types(table: pl.DataFrame, is_marked: bool, notes: list[str]) -> pl.DataFrame:
    """The file's marks if they say open or closed. A row without one is closed if it has options, or is yes or no."""
    marks = set(table["answer_type"].unique()) if "answer_type" in table.columns else {None}
    if marks <= {"open", "closed"}:
        return table
    are_usable = marks <= {"open", "closed", None}
    if not (is_marked and are_usable):
        closed = "with options or answered yes or no" if "options" in table.columns else "answered yes or no"
        notes.append(f"The file does not mark open and closed questions, so those {closed} count as closed.")
    kind = pl.lit(_for_each(table["answer"], answer_type(pl.lit(None, pl.String))))
    if "options" in table.columns:
        kind = pl.when(pl.col("options").is_not_null()).then(pl.lit("closed")).otherwise(kind)
    if are_usable and "answer_type" in table.columns:
        kind = pl.col("answer_type").fill_null(kind)
    return table.with_columns(answer_type=kind)


def _with_question_types(table: pl.DataFrame) -> pl.DataFrame:
    """A question's type is its first question word.

    Without one, the type is `other` in another language than English, `choice` with options, and otherwise `yes/no`.
    """
    question = pl.col("question")
    by_word = pl.when(question.str.contains(OTHER_SCRIPT)).then(pl.lit("other")).otherwise(question_type(question))
    table = table.with_columns(question_type=_for_each(table["question"], by_word))
    kind = pl.col("question_type")
    if "language" in table.columns:
        is_foreign = ~pl.col("language").str.contains(ENGLISH)
        table = table.with_columns(question_type=pl.when(is_foreign).then(pl.lit("other")).otherwise(kind))
    if "options" in table.columns:
        is_choice = (kind == "yes/no") & pl.col("options").is_not_null() & ~pl.col("answer").str.contains(YES_OR_NO)
        table = table.with_columns(question_type=pl.when(is_choice).then(pl.lit("choice")).otherwise(kind))
    return table


def _for_each(column: pl.Series, value: pl.Expr) -> pl.Series:
    """An expression of one column, computed once for each of its distinct values."""
    distinct = column.unique()
    return column.replace_strict(distinct, distinct.to_frame().select(value).to_series())
