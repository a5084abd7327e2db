"""A trained model's answers to many rows."""

from collections.abc import Mapping

import polars as pl
import torch
from accelerate import PartialState

from medbiasx_trainer.batches import EncodedRows
from medbiasx_trainer.modeling import MedVqaModel
from medbiasx_trainer.processing import MedVqaProcessor
from seqa_core.notes import progress

BATCH_SIZE = 256


@torch.no_grad()
def answer_rows(
    model: MedVqaModel, processor: MedVqaProcessor, rows: pl.DataFrame, image_digests: Mapping[str, str]
) -> list[str]:
    model.to(PartialState().device).eval()
    encoded = EncodedRows(rows, image_digests, model, processor)
    answers = []
    for batch in progress(torch.arange(len(encoded)).split(BATCH_SIZE), "Predicting"):
        inputs = {name: values.to(model.device) for name, values in encoded.inputs(batch).items()}
        answers += model(**inputs).scores.argmax(-1).tolist()
    return [model.config.id2label[answer] for answer in answers]
