"""A trained model's answers to many rows."""

from collections.abc import Mapping

import polars as pl
import torch

from medbiasx_trainer.classifier.batches import EncodedRows
from medbiasx_trainer.classifier.modeling import MedVqaModel
from medbiasx_trainer.classifier.processing import MedVqaProcessor
from seqa_metrics.normalization import normalize_answer

BATCH_SIZE = 256


@torch.no_grad()
def answer_rows(
    model: MedVqaModel, processor: MedVqaProcessor, rows: pl.DataFrame, image_digests: Mapping[str, str]
) -> list[str]:
    """The likeliest answer to each row. With `options`, it is the likeliest of those that the model has learned."""
    encoded = EncodedRows(rows, image_digests, model.requires_grad_(False).eval(), processor)
    labels = {normalize_answer(answer): label for label, answer in enumerate(encoded.answers)}
    answers = []
    for batch in torch.arange(len(encoded)).split(BATCH_SIZE):
        scores = model(**{name: values.to(model.device) for name, values in encoded.inputs(batch).items()}).scores.cpu()
        best = [encoded.answers[label] for label in scores.argmax(-1).tolist()]
        if "options" in rows.columns:
            for row, options in enumerate(rows["options"].gather(batch.numpy()).to_list()):
                known = {
                    option: labels[form] for option in options or () if (form := normalize_answer(option)) in labels
                }
                if known:
                    best[row] = list(known)[scores[row, list(known.values())].argmax()]
        answers += best
    return answers
