"""From a dataset to a Trainer that is ready to run."""

from dataclasses import asdict

import polars as pl
from transformers import EvalPrediction, set_seed

from medbiasx_trainer.arguments import MedBiasXArguments
from medbiasx_trainer.assembly import ModelArguments, new_model
from medbiasx_trainer.batches import EncodedRows
from medbiasx_trainer.features import image_features
from medbiasx_trainer.priors import REVERSED_STRENGTH
from medbiasx_trainer.processes import own_share, processes
from medbiasx_trainer.trainer import MedBiasXTrainer
from seqa_core.errors import SeqaError
from seqa_datasets import Corpus


def build_trainer(corpus: Corpus, args: MedBiasXArguments, model_args: ModelArguments) -> MedBiasXTrainer:
    """A Trainer for a new model. It sees train, and validation if evaluation or a prior correction needs it."""
    corpus.check_groups()
    rows = corpus.split("train").filter(pl.col("answer").str.strip_chars() != "")
    if rows.is_empty():
        raise SeqaError(f"No training row of {corpus.about.name} has an answer.")
    if args.prior_correction is None and corpus.about.reverses_priors and "validation" not in corpus.splits:
        args.prior_correction = REVERSED_STRENGTH
    args.remove_unused_columns = False
    set_seed(args.seed)
    model, processor = new_model(rows, model_args)
    model.to(args.device)

    def encoded(part: pl.DataFrame) -> EncodedRows:
        images = {path: corpus.image_digests[path] for path in part["image"].unique().sort()}
        if args.world_size > 1 and model.image_encoder.frozen:  # Each process fills a part of the cache.
            image_features(model.image_encoder, processor, {path: images[path] for path in own_share(list(images))})
            processes().wait_for_everyone()
        return EncodedRows(part, images, model, processor)

    trainer = MedBiasXTrainer(
        model,
        args,
        data_collator=dict,
        train_dataset=encoded(rows),
        eval_dataset=encoded(corpus.split("validation")) if args.do_eval else None,
        processing_class=processor,
        compute_metrics=_accuracy,
        preprocess_logits_for_metrics=lambda scores, labels: scores.argmax(-1),
    )
    bases = [name for name in (model_args.backbone, model_args.text_backbone) if name != "none"]
    trainer.card_facts = {"about": asdict(corpus.about), "bases": bases}
    if trainer.lopsided and "validation" in corpus.splits and not args.do_eval:
        trainer.eval_dataset = encoded(corpus.split("validation"))
    return trainer


def _accuracy(result: EvalPrediction) -> dict[str, float]:
    return {"accuracy": float((result.predictions == result.label_ids).mean())}
