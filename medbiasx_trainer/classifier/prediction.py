"""A trained model's answers to many rows."""

from collections.abc import Iterator, Mapping

import polars as pl
import torch

from medbiasx_trainer.classifier.batches import EncodedRows
from medbiasx_trainer.classifier.heads import AnswerOutput
from medbiasx_trainer.classifier.modeling import MedVqaModel
from medbiasx_trainer.classifier.processing import MedVqaProcessor

BATCH_SIZE = 256


def answer_rows(
    model: MedVqaModel, processor: MedVqaProcessor, rows: pl.DataFrame, image_digests: Mapping[str, str]
) -> list[str]:
    model.requires_grad_(False)
    return answer_encoded(model, EncodedRows(rows, image_digests, model, processor))


def answer_encoded(model: MedVqaModel, rows: EncodedRows) -> list[str]:
    best = torch.cat([batch["scores"].argmax(-1) for batch in outputs(model, rows)])
    return [model.config.id2label[answer] for answer in best.tolist()]


@torch.no_grad()
def outputs(model: MedVqaModel, rows: EncodedRows) -> Iterator[AnswerOutput]:
    model.eval()
    for batch in torch.arange(len(rows)).split(BATCH_SIZE):
        yield model(**{name: values.to(model.device) for name, values in rows.inputs(batch).items()})
