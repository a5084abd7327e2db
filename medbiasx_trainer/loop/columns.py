"""The columns of a dataset that the Trainer reads, and that the model does not get."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import Dataset

from seqa_core.errors import SeqaError

TARGET_COLUMNS = ("labels", "question_type_ids", "group_ids", "question_ids", "image_ids")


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
