"""From a dataset to a Trainer that is ready to run."""

from dataclasses import asdict

import polars as pl
from transformers import EvalPrediction, set_seed

from medbiasx_trainer.arguments import MedBiasXArguments
from medbiasx_trainer.classifier.assembly import ModelArguments, new_model
from medbiasx_trainer.classifier.batches import EncodedRows
from medbiasx_trainer.classifier.features import image_features, weight_checksums
from medbiasx_trainer.loop.columns import question_type_list
from medbiasx_trainer.loop.trainer import MedBiasXTrainer
from seqa_core.cache import digest
from seqa_core.devices import own_share, processes
from seqa_core.errors import SeqaError
from seqa_core.rows import has_several_images
from seqa_datasets import Corpus

HAS_ANSWER = pl.col("answer").str.strip_chars() != ""


def build_trainer(corpus: Corpus, args: MedBiasXArguments, model_args: ModelArguments) -> MedBiasXTrainer:
    """A Trainer for a new model. It sees train, and validation's original questions where it needs them."""
    rows = training_rows(corpus, args)
    if has_several_images(rows):
        raise SeqaError("Our classifier cannot take several images. Fine-tune a chat model that can, with --model.")
    args.remove_unused_columns = False
    set_seed(args.seed)
    model, processor = new_model(rows, model_args)
    model.to(args.device)
    if args.use_cpu and not model.image_encoder.frozen:  # Torch's fused attention trains slower on a CPU.
        model.image_encoder.backbone.set_attn_implementation("eager")

    def encoded(part: pl.DataFrame) -> EncodedRows:
        images = {path: corpus.image_digests[path] for path in part["image"].unique().sort()}
        if args.world_size > 1 and model.image_encoder.frozen:  # Each process fills a part of the cache.
            image_features(model.image_encoder, processor, {path: images[path] for path in own_share(list(images))})
            processes().wait_for_everyone()
        return EncodedRows(part, images, model, processor, question_type_list(rows))

    def validation() -> EncodedRows:
        return encoded(corpus.split("validation").filter(variant=0))

    trainer = MedBiasXTrainer(
        model,
        args,
        data_collator=dict,
        train_dataset=encoded(rows),
        eval_dataset=validation() if args.do_eval else None,
        processing_class=processor,
        compute_metrics=_accuracy,
        preprocess_logits_for_metrics=lambda scores, labels: scores.argmax(-1),
        reverses_priors=corpus.about.reverses_priors,
    )
    bases = [name for name in (model_args.backbone, model_args.text_backbone) if name != "none"]
    trainer.card_facts = {"about": asdict(corpus.about), "bases": bases}
    trainer.identity.update({"dataset": corpus.fingerprint, "first weights": digest(weight_checksums(model))})
    if trainer.chooses_by_validation and holds_validation_out(corpus, args) and not args.do_eval:
        trainer.eval_dataset = validation()
    return trainer


def training_rows(corpus: Corpus, args: MedBiasXArguments) -> pl.DataFrame:
    """The rows to learn from, each with an answer."""
    corpus.check_groups()
    rows = corpus.split("train")
    if args.train_on_validation:
        # Validation's rewrites stay out: where a question recurs, they are the very ones that test gets.
        rows = pl.concat([rows, corpus.split("validation").filter(variant=0)])
    rows = rows.filter(HAS_ANSWER)
    if rows.is_empty():
        raise SeqaError(f"No training row of {corpus.about.name} has an answer.")
    return rows


def holds_validation_out(corpus: Corpus, args: MedBiasXArguments) -> bool:
    return "validation" in corpus.splits and not args.train_on_validation


def _accuracy(result: EvalPrediction) -> dict[str, float]:
    return {"accuracy": float((result.predictions == result.label_ids).mean())}
