"""A trained model's answers to many rows."""

from collections.abc import Mapping

import polars as pl
import torch

from medbiasx_trainer.classifier.batches import EncodedRows
from medbiasx_trainer.classifier.candidates import Candidates
from medbiasx_trainer.classifier.modeling import MedVqaModel
from medbiasx_trainer.classifier.processing import MedVqaProcessor

BATCH_SIZE = 256


@torch.no_grad()
def answer_rows(
    model: MedVqaModel, processor: MedVqaProcessor, rows: pl.DataFrame, image_digests: Mapping[str, str]
) -> list[str]:
    """The likeliest answer to each row. With `options`, it is the likeliest of those.

    This freezes the model, so that each image and question is encoded once.
    """
    encoded = EncodedRows(rows, image_digests, model.requires_grad_(False).eval(), processor)
    candidates, answers = Candidates(model, processor, encoded.answers), list[str]()
    for batch in torch.arange(len(encoded)).split(BATCH_SIZE):
        scores = model(**{name: values.to(model.device) for name, values in encoded.inputs(batch).items()}).scores.cpu()
        best = [encoded.answers[label] for label in scores.argmax(-1).tolist()]
        if "options" in rows.columns or model.config.answers_from_question:
            for number, row in enumerate(rows.slice(len(answers), len(batch)).iter_rows(named=True)):
                if row.get("options"):
                    best[number] = candidates.best(scores[number], row["options"]) or best[number]
                elif model.config.answers_from_question:
                    best[number] = candidates.from_question(scores[number], row["question"]) or best[number]
        answers += best
    return answers
