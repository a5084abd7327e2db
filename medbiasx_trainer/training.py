"""From a dataset to a trained model folder."""

from pathlib import Path
from typing import Any

import polars as pl
from transformers import EvalPrediction, set_seed

from medbiasx_trainer.arguments import MedBiasXArguments
from medbiasx_trainer.assembly import ModelArguments, new_model
from medbiasx_trainer.batches import EncodedRows
from medbiasx_trainer.trainer import MedBiasXTrainer
from seqa_core.errors import SeqaError
from seqa_core.writes import replacing_folder
from seqa_datasets import Corpus


def build_trainer(corpus: Corpus, args: MedBiasXArguments, model_args: ModelArguments) -> MedBiasXTrainer:
    """A Trainer for a new model. It sees the train split, and the validation split if `args` ask for evaluation."""
    corpus.check_groups()
    rows = corpus.split("train").filter(pl.col("answer").str.strip_chars() != "")
    if rows.is_empty():
        raise SeqaError(f"No training row of {corpus.about.name} has an answer.")
    validation = corpus.split("validation") if args.do_eval else None
    set_seed(args.seed)
    model, processor = new_model(rows, model_args)
    model.to(args.device)
    with args.main_process_first(desc="image features"):
        train, evaluation = (
            None if part is None else EncodedRows(part, corpus.image_digests, model, processor)
            for part in (rows, validation)
        )
    return MedBiasXTrainer(
        model,
        args,
        data_collator=dict,
        train_dataset=train,
        eval_dataset=evaluation,
        processing_class=processor,
        compute_metrics=_accuracy,
        preprocess_logits_for_metrics=lambda scores, labels: scores.argmax(-1),
    )


def save_trained(trainer: MedBiasXTrainer, folder: Path, facts: dict[str, Any]) -> None:
    """Write the model, its processor and its training log, with no pickle among them."""
    with replacing_folder(folder, "model", facts) as draft:
        trainer.model.save_pretrained(draft)
        trainer.processing_class.save_pretrained(draft)
        trainer.state.save_to_json(str(draft / "trainer_state.json"))


def _accuracy(result: EvalPrediction) -> dict[str, float]:
    return {"accuracy": float((result.predictions == result.label_ids).mean())}
