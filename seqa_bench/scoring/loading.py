"""From a predictions file to the table that is scored."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from seqa_bench.scoring.alone import standing_alone
from seqa_bench.scoring.layouts import read_predictions
from seqa_bench.scoring.on_dataset import on_dataset
from seqa_core.columns import columns_note
from seqa_core.errors import SeqaError
from seqa_core.questions import RivalAnswers
from seqa_metrics.normalization import normalize_answers

if TYPE_CHECKING:
    from seqa_datasets import Corpus


@dataclass(frozen=True)
class Predictions:
    """A predictions file, ready to be scored."""

    table: pl.DataFrame
    """`prediction`, `answer` and `answer_type`, and those other columns of the row schema that are known."""
    columns: dict[str, str]
    """Our name for each column that was taken, and the file's."""
    notes: list[str]
    """What the user should know of how it was read. The first says which columns were taken."""


def load_predictions(
    path: Path, columns: Mapping[str, str] | None = None, corpus: "Corpus | None" = None, split: str = "test"
) -> Predictions:
    """Read a predictions file, ours or another tool's.

    Args:
        path: The file.
        columns: The user's own choice of columns, from our name to theirs.
        corpus: The dataset. With it, the table is its split, with a null `prediction` where the file has none.
        split: Which of the dataset's splits was answered.

    Example: `load_predictions(Path("replies.jsonl"), {"prediction": "model_pred"}).table`
    """
    try:
        file = read_predictions(path, columns, split)
    except RivalAnswers:
        if corpus is None:
            raise
        file = read_predictions(path, {**(columns or {}), "answer": ""}, split)  # The dataset has the references.
    notes = [columns_note(file.columns), *file.notes]
    table = _with_usable_ids(file.table, path, notes)
    if "model" in table.columns and (count := table["model"].n_unique()) > 1:
        notes.append(f"Its model column names {count:,} models, whose rows are scored together.")
    if corpus is None:
        table = standing_alone(table, path, "answer_type" in file.columns, notes)
    else:
        table = on_dataset(table, corpus, split, path, notes)
    return Predictions(_with_true_groups(table, notes), file.columns, notes)


def _with_usable_ids(file: pl.DataFrame, path: Path, notes: list[str]) -> pl.DataFrame:
    """Refuse a row that is there twice. Ids that different questions share, as an image's number, are dropped."""
    if "id" not in file.columns or _are_distinct(file["id"].drop_nulls()):
        return file
    rows = file.filter(pl.col("id").is_not_null()).select("^(id|question|image_id|probe)$")
    if len(twice := rows.filter(rows.is_duplicated())["id"]):
        raise SeqaError(f"{path} has duplicate rows for the id {twice[0]!r}. Keep one.")
    if "probe" in file.columns:
        return file
    notes.append("Different questions share an id, so the ids were not used.")
    return file.drop("id")


def _are_distinct(values: pl.Series) -> bool:
    """Hashes are counted several times faster than texts, and nearly always settle it."""
    return values.hash().n_unique() == len(values) or values.n_unique() == len(values)


def _with_true_groups(table: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """Rewordings share their answer. Rows that only share a `group_id`, as an image's questions may, are set apart."""
    if "group_id" not in table.columns:
        return table
    # Usually each group has one answer. Hashes show that quickly: there are then as many pairs as groups.
    groups = table["group_id"].hash()
    pairs_of_group_and_answer = groups ^ table["answer"].hash(seed=1)
    if groups.n_unique() == pairs_of_group_and_answer.n_unique():
        return table
    keys = [name for name in ("group_id", "probe") if name in table.columns]  # A probe may flip the answer.
    answers = table.select(*keys, normalize_answers(table["answer"]))
    mixed = answers.filter(pl.col("answer").n_unique().over(keys) > 1)["group_id"].unique()
    if mixed.is_empty():
        return table
    reworded = table.filter(pl.col("group_id").is_duplicated())["group_id"].n_unique()
    # If most groups are mixed, the column means something else, and the rest agree by chance.
    are_most = len(mixed) > reworded / 2
    notes.append(
        f"{len(mixed):,} of {reworded:,} groups have rows with different references, so they are not rewordings. "
        f"Consistency leaves {'all groups' if are_most else 'them'} out."
    )
    is_apart = pl.lit(True) if are_most else pl.col("group_id").is_in(mixed.implode())
    own_group = pl.format("{} row {}", "group_id", pl.int_range(1, pl.len() + 1))
    return table.with_columns(group_id=pl.when(is_apart).then(own_group).otherwise("group_id"))
