"""Rows as the model's batches. A frozen encoder sees each distinct question and each image once."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import polars as pl
import torch
from torch import Tensor
from torch.utils.data import Dataset

from medbiasx_trainer.classifier.features import image_features, text_states
from medbiasx_trainer.classifier.modeling import MedVqaModel
from medbiasx_trainer.classifier.processing import MedVqaProcessor
from seqa_core.rows import question_keys
from seqa_metrics.normalization import normalize_answers

UNKNOWN_ANSWER = -100
MAX_STATE_BYTES = 1 << 29
"""With more questions than this holds, the text encoder runs on each batch."""


class EncodedRows(Dataset):
    """A split whose columns are read by name, as in `datasets`, and whose batches come ready for the model.

    Features stay on the model's device. Indices stay on the CPU, so that making a batch never waits for the device.
    """

    column_names = ("labels", "question_type_ids", "group_ids", "question_ids", "image_ids")

    def __init__(
        self,
        rows: pl.DataFrame,
        image_digests: Mapping[str, str],
        model: MedVqaModel,
        processor: MedVqaProcessor,
        question_types: Sequence[str] = (),
    ) -> None:
        """`question_types` are train's, so that all splits number them alike. Any other type comes after them."""
        self.rows, self.processor, self.question_types = rows, processor, question_types
        self.answers = [model.config.id2label[label] for label in range(model.config.num_labels)]
        questions, self.question_index = _indexed(rows["question"])
        self.paths, self.image_index = _indexed(rows["image"])
        self.tokens = processor.tokens(questions)
        self.features = self.states = None
        if model.image_encoder.frozen:
            images = {path: image_digests[path] for path in self.paths}
            self.features = image_features(model.image_encoder, processor, images).to(model.device)
        if (text := model.text_encoder) and text.frozen and 2 * text.size * len(self.tokens.ids) <= MAX_STATE_BYTES:
            self.states = text_states(text, self.tokens)

    @cached_property
    def columns(self) -> dict[str, Tensor]:
        """What training needs beyond the model's inputs. Prediction never asks for it."""
        rows, answers = self.rows, normalize_answers(pl.Series(self.answers))
        labels = normalize_answers(rows["answer"]).replace_strict(answers, range(len(answers)), default=UNKNOWN_ANSWER)
        types = self.question_types
        type_ids = rows["question_type"].replace_strict(types, range(len(types)), default=len(types))
        originals = rows.select(pl.col("question").sort_by("variant").first().over("group_id")).to_series()
        return {
            "labels": labels.cast(pl.Int64).to_torch(),
            "question_type_ids": type_ids.cast(pl.Int64).to_torch(),
            "group_ids": _indexed(rows["group_id"])[1],
            "question_ids": _indexed(question_keys(originals))[1],
            "image_ids": self.image_index,
        }

    def __len__(self) -> int:
        return len(self.question_index)

    def __getitem__(self, column: str) -> Tensor:
        return self.columns[column]

    def __getitems__(self, indices: Sequence[int]) -> dict[str, Tensor]:
        rows = torch.as_tensor(indices)
        return self.inputs(rows) | {name: column[rows] for name, column in self.columns.items()}

    def inputs(self, rows: Tensor) -> dict[str, Tensor]:
        """The model's inputs for these rows: each image once, and questions padded to the longest among them."""
        questions = self.question_index[rows]
        inputs = self.tokens.padded(questions)
        if self.states is not None:
            inputs["question_states"] = _take(self.states, self.tokens.places(questions))
        images, inputs["image_index"] = self.image_index[rows].unique(return_inverse=True)
        if self.features is None:
            return inputs | {"pixel_values": self.processor.pixels([self.paths[image] for image in images.tolist()])}
        return inputs | {"image_features": _take(self.features, images)}


def _take(table: Tensor, index: Tensor) -> Tensor:
    return table.index_select(0, index.flatten().to(table.device, non_blocking=True)).unflatten(0, index.shape)


def _indexed(column: pl.Series) -> tuple[pl.Series, Tensor]:
    """A column's distinct values in sorted order, and each row's place among them."""
    return column.unique().sort(), (column.rank("dense").cast(pl.Int64) - 1).to_torch()
