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
from medbiasx_trainer.loop.columns import TARGET_COLUMNS, numbered, numbered_columns
from seqa_core.notes import progress

MAX_PIXEL_BYTES = 1 << 31
"""With more images than this holds, a backbone that is fine-tuned has each batch's images decoded anew."""
MAX_STATE_BYTES = 1 << 29
"""With more questions than this holds, the text encoder runs on each batch."""


class EncodedRows(Dataset):
    """A split whose columns are read by name, as in `datasets`, and whose batches come ready for the model.

    Features stay on the model's device. Indices stay on the CPU, so that making a batch never waits for the device.
    """

    column_names = TARGET_COLUMNS

    def __init__(
        self,
        rows: pl.DataFrame,
        image_digests: Mapping[str, str],
        model: MedVqaModel,
        processor: MedVqaProcessor,
        question_types: Sequence[str] = (),
    ) -> None:
        self.rows, self.processor, self.question_types = rows, processor, question_types
        self.answers = [model.config.id2label[label] for label in range(model.config.num_labels)]
        self.question_index, self.image_index = numbered(rows["question"]), numbered(rows["image"])
        self.paths = rows["image"].unique().sort()
        self.tokens = processor.tokens(rows["question"].unique().sort())
        self.features = self.pixels = self.states = None
        if model.image_encoder.frozen:
            images = {path: image_digests[path] for path in self.paths}
            self.features = image_features(model.image_encoder, processor, images).to(model.device)
        else:
            self.pixels = self._decoded(model.device)
        text = model.text_encoder
        if text and text.frozen and torch.float16.itemsize * text.size * len(self.tokens.ids) <= MAX_STATE_BYTES:
            self.states = text_states(text, self.tokens)

    @cached_property
    def columns(self) -> dict[str, Tensor]:
        """What training needs beyond the model's inputs. Prediction never asks for it."""
        return numbered_columns(self.rows, self.answers, self.question_types)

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
        if self.features is not None:
            return inputs | {"image_features": _take(self.features, images)}
        if self.pixels is not None:
            return inputs | {"pixel_values": _take(self.pixels, images).float()}
        return inputs | {"pixel_values": self.processor.pixels([self.paths[image] for image in images.tolist()])}

    def _decoded(self, device: torch.device) -> Tensor | None:
        """Every image's pixels, if they fit. Float16 has finer steps than the images' own 8 bits."""
        first = self.processor.pixels([self.paths[0]])[0].half()
        if len(self.paths) * first.nbytes > MAX_PIXEL_BYTES:
            return None
        pixels = first.new_empty(len(self.paths), *first.shape, device=device)
        for number, path in enumerate(progress(self.paths, "Reading images")):
            pixels[number] = self.processor.pixels([path])[0]
        return pixels


def _take(table: Tensor, index: Tensor) -> Tensor:
    return table.index_select(0, index.flatten().to(table.device, non_blocking=True)).unflatten(0, index.shape)
