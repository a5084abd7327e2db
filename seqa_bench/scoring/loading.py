"""From a predictions file to the table that is scored."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from seqa_bench.scoring.joining import check_unique, join_predictions
from seqa_bench.scoring.layouts import read_predictions
from seqa_core.errors import SeqaError
from seqa_core.rows import answer_type, question_type

if TYPE_CHECKING:
    from seqa_datasets import Corpus


@dataclass(frozen=True)
class Predictions:
    """A predictions file, ready to be scored."""

    table: pl.DataFrame
    columns: dict[str, str]
    """Our name for each column that was taken, and the file's."""
    notes: list[str]


def load_predictions(
    path: Path, columns: Mapping[str, str] | None = None, corpus: "Corpus | None" = None, split: str = "test"
) -> Predictions:
    """Read a predictions file, and complete it from `corpus` if one is given."""
    file, notes = read_predictions(path, columns), list[str]()
    if corpus is None:
        return Predictions(_standing_alone(file, path, notes), {}, notes)
    table, way = join_predictions(file, corpus.split(split), corpus.about.name, path)
    if way != "id":
        notes.append(f"Rows were matched to the dataset by {way}, not by id.")
    return Predictions(table, {}, notes)


def _standing_alone(file: pl.DataFrame, path: Path, notes: list[str]) -> pl.DataFrame:
    """A file that holds its own references."""
    if "answer" not in file.columns or not file["answer"].str.contains(r"\S").any():
        raise SeqaError(f"{path} has no reference answers. Give --data, or --column answer=NAME.")
    if "id" in file.columns:
        check_unique(file["id"], path)
    if "group_id" in file.columns and file["group_id"].has_nulls():
        raise SeqaError(f"{path}: data row {file['group_id'].is_null().arg_true()[0] + 1} has no group_id.")
    if file["answer"].has_nulls():
        notes.append(f"{file['answer'].null_count():,} rows have no reference answer, and count as wrong.")
    given = pl.col("answer_type") if "answer_type" in file.columns else pl.lit(None, pl.String)
    table = file.with_columns(pl.col("answer").fill_null("")).with_columns(answer_type=answer_type(given))
    if "answer_type" not in file.columns or not table["answer_type"].is_in(["open", "closed"]).all():
        notes.append("The file does not mark open and closed questions, so those answered yes or no count as closed.")
        table = table.with_columns(answer_type=answer_type(pl.lit(None, pl.String)))
    if "question" in file.columns and "question_type" not in file.columns:
        table = table.with_columns(question_type=question_type(pl.col("question")))
    if "variant" not in file.columns and {"id", "group_id"} <= set(file.columns):
        is_original = table["id"] == table["group_id"]
        table = table.with_columns(variant=(~is_original).cast(pl.Int32)) if is_original.any() else table
    return table
