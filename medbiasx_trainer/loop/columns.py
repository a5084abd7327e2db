"""The columns of a dataset that the Trainer reads, and that the model does not get."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl
import torch
from torch import Tensor
from torch.utils.data import Dataset

from seqa_core.errors import SeqaError
from seqa_core.rows import question_keys
from seqa_metrics.normalization import normalize_answers

TARGET_COLUMNS = ("labels", "question_type_ids", "group_ids", "question_ids", "image_ids")
UNKNOWN_ANSWER = -100


def answer_list(train: pl.DataFrame) -> list[str]:
    """Each distinct normalised answer, in its commonest spelling."""
    spellings = train["answer"].value_counts().sort("count", "answer", descending=[True, False])["answer"]
    return sorted(spellings.filter(normalize_answers(spellings).is_first_distinct()))


def question_type_list(train: pl.DataFrame) -> list[str]:
    return train["question_type"].unique().sort().to_list()


def numbered_columns(rows: pl.DataFrame, answers: Sequence[str], question_types: Sequence[str]) -> dict[str, Tensor]:
    """`TARGET_COLUMNS` for a dataset's rows.

    `answers` and `question_types` are train's, so that all splits number them alike. Any other type comes after them.
    """
    known = normalize_answers(pl.Series(answers))
    labels = normalize_answers(rows["answer"]).replace_strict(known, range(len(known)), default=UNKNOWN_ANSWER)
    type_count = len(question_types)
    type_ids = rows["question_type"].replace_strict(question_types, range(type_count), default=type_count)
    originals = rows.select(pl.col("question").sort_by("variant").first().over("group_id")).to_series()
    return {
        "labels": labels.cast(pl.Int64).to_torch(),
        "question_type_ids": type_ids.cast(pl.Int64).to_torch(),
        "group_ids": numbered(rows["group_id"]),
        "question_ids": numbered(question_keys(originals)),
        "image_ids": numbered(rows["image"]),
    }


def numbered(column: pl.Series) -> Tensor:
    """Each row's place among the column's distinct values, in sorted order."""
    return (column.rank("dense").cast(pl.Int64) - 1).to_torch()


def model_inputs(batch: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name: value for name, value in batch.items() if name not in TARGET_COLUMNS}


def column_names(dataset: Dataset) -> list[str]:
    return list(dataset.column_names if hasattr(dataset, "column_names") else dataset[0])


def target_columns(dataset: Any) -> dict[str, Tensor]:
    """All of `TARGET_COLUMNS`, for a `datasets.Dataset` or a sequence of dicts."""
    present = [name for name in TARGET_COLUMNS if name in column_names(dataset)]
    if "labels" not in present:
        raise SeqaError("The training rows need a `labels` column with each answer's index.")
    if hasattr(dataset, "column_names"):
        values = [dataset[name][:] for name in present]
    else:
        rows = (dataset[index] for index in range(len(dataset)))
        values = list(zip(*([row[name] for name in present] for row in rows), strict=True))
    return with_defaults({name: torch.as_tensor(column) for name, column in zip(present, values, strict=True)})


def with_defaults(columns: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Unless the rows say otherwise, all are of one type, and each has a question and an image of its own."""
    own = torch.arange(len(columns["labels"]), device=columns["labels"].device)
    defaults = {"question_type_ids": torch.zeros_like(own), "group_ids": own, "question_ids": own, "image_ids": own}
    return defaults | dict(columns)
