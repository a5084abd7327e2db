"""Rows as the model's batches. Each distinct question is tokenised once and each image is encoded once."""

from collections.abc import Mapping, Sequence

import polars as pl
import torch
from torch import Tensor
from torch.utils.data import Dataset

from medbiasx_trainer.features import image_features
from medbiasx_trainer.modeling import MedVqaModel
from medbiasx_trainer.processing import MedVqaProcessor
from seqa_metrics.normalization import normalize_answers

UNKNOWN_ANSWER = -100


class EncodedRows(Dataset):
    """A split whose columns are read by name, as in `datasets`, and whose batches come ready for the model."""

    column_names = ("labels", "question_type_ids", "group_ids")

    def __init__(
        self, rows: pl.DataFrame, image_digests: Mapping[str, str], model: MedVqaModel, processor: MedVqaProcessor
    ) -> None:
        self.rows, self.processor = rows, processor
        questions, self.question_index = _indexed(rows["question"])
        self.paths, self.image_index = _indexed(rows["image"])
        self.tokens = processor.tokens(questions)
        encoder, images = model.image_encoder, {path: image_digests[path] for path in self.paths}
        self.features = image_features(encoder, processor, images) if encoder.frozen or not model.training else None
        answers = normalize_answers(pl.Series([model.config.id2label[i] for i in range(model.config.num_labels)]))
        labels = normalize_answers(rows["answer"]).replace_strict(answers, range(len(answers)), default=UNKNOWN_ANSWER)
        self.columns = {
            "labels": labels.cast(pl.Int64).to_torch(),
            "question_type_ids": _indexed(rows["question_type"])[1],
            "group_ids": _indexed(rows["group_id"])[1],
        }

    def __len__(self) -> int:
        return self.rows.height

    def __getitem__(self, column: str) -> Tensor:
        return self.columns[column]

    def __getitems__(self, indices: Sequence[int]) -> dict[str, Tensor]:
        rows = torch.as_tensor(indices)
        return self.inputs(rows) | {name: column[rows] for name, column in self.columns.items()}

    def inputs(self, rows: Tensor) -> dict[str, Tensor]:
        """The model's inputs for these rows, padded to the longest question among them."""
        tokens = {name: values[self.question_index[rows]] for name, values in self.tokens.items()}
        longest = int(tokens["attention_mask"].sum(1).max())
        inputs = {name: values[:, :longest] for name, values in tokens.items()}
        images = self.image_index[rows]
        if self.features is None:
            return inputs | {"pixel_values": self.processor.pixels([self.paths[image] for image in images])}
        return inputs | {"image_features": self.features[images]}


def _indexed(column: pl.Series) -> tuple[list[str], Tensor]:
    """A column's distinct values in sorted order, and each row's place among them."""
    return column.unique().sort().to_list(), (column.rank("dense").cast(pl.Int64) - 1).to_torch()
