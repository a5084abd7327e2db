"""From a model's name and a dataset to a Trainer that is ready to run."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

import polars as pl
import torch
from safetensors import safe_open
from transformers import set_seed

from medbiasx_trainer.loop.building import HAS_ANSWER, holds_validation_out, training_rows
from medbiasx_trainer.loop.columns import numbered_columns, question_type_list
from medbiasx_trainer.objectives.swaps import Swapper
from seqa_bench.evaluation.questions import Questions
from seqa_bench.examples import examples_of
from seqa_bench.finetuning.arguments import LoraArguments, default_learning_rate
from seqa_bench.finetuning.images import EncodedImages
from seqa_bench.finetuning.rows import Rows
from seqa_bench.finetuning.trainer import LoraTrainer
from seqa_bench.models import Options
from seqa_bench.models.huggingface.chat import Chat
from seqa_bench.models.huggingface.generative import Generative
from seqa_bench.models.huggingface.loading import generative_model
from seqa_bench.models.saved import ADAPTER_WEIGHTS, SavedModel
from seqa_core.errors import SeqaError
from seqa_core.extras import import_extra
from seqa_core.notes import log
from seqa_core.rows import has_several_images
from seqa_datasets import Corpus

NOT_ADAPTED = re.compile(r"vision|visual|connector|projector|lm_head|\.cls\.")
ALPHA_PER_RANK = 2
CHECKPOINTING_SETTINGS = ("activation_checkpointing", "gradient_checkpointing")
"""Releases of transformers differ in what they call it."""
ENCODED_IMAGES_FOLDER = "encoded-images"
USAGE = "A LoRA adapter. With the seqa toolkit: `seqa eval THIS_MODEL --data DATA{options}`."


def lora_trainer(name: str, corpus: Corpus, args: LoraArguments) -> LoraTrainer:
    """A Trainer for a new adapter on the model `name`, or for training that adapter further if `name` is one."""
    import_extra("peft", "lora")
    train, validation = training_rows(corpus, args), _validation_sample(corpus, args)
    set_seed(args.seed)
    saved = SavedModel(name)
    generative = generative_model(saved.base, Options(tiles=args.tiles, dtype=_dtype(args)))
    if not args.tiles and not isinstance(generative, Chat):
        raise SeqaError(f"The setting tiles would be ignored: {generative.name} is no chat model. Remove it.")
    if has_several_images(train):
        generative.check_several_images()
    if args.learning_rate is None:
        args.learning_rate = default_learning_rate(generative.network.config.get_text_config().hidden_size)
    _fit_batches(args, generative, train)
    rows = Rows(train, validation)
    trainer = LoraTrainer(
        _with_adapter(generative.network, saved, args),
        args,
        eval_dataset=rows.validation if validation.height else None,
        processing_class=generative.processor,
        generative=generative,
        rows=rows,
        encoded=EncodedImages(generative, corpus.image_digests, Path(args.output_dir, ENCODED_IMAGES_FOLDER)),
    )
    swapper = trainer.new_swapper()
    if swapper is not None and _wants_swaps(swapper, corpus, args, rows):
        trainer.swapper = swapper
    if args.prior == "balanced" and trainer.swapper is None:
        raise SeqaError(
            "The prior balanced takes image swaps, which need --method medbiasx or a swap_weight above 0, and a "
            "question type that one answer dominates in train."
        )
    usage = USAGE.format(options="" if args.tiles else " --no-tiles")
    trainer.card_facts = {"about": asdict(corpus.about), "bases": [saved.base.source], "usage": usage}
    return trainer


def _validation_sample(corpus: Corpus, args: LoraArguments) -> pl.DataFrame:
    """One phrasing of each of a few questions."""
    if not holds_validation_out(corpus, args):
        return corpus.rows.clear()
    rows = Questions(corpus, "validation", args.validation_groups).rows
    return rows.filter(HAS_ANSWER).unique("group_id", keep="last", maintain_order=True)


def _dtype(args: LoraArguments) -> str:
    """That of the frozen weights. The adapter's own are always float32."""
    if args.bf16:
        return "bfloat16"
    if args.fp16:
        return "float16"
    return "float32"


def _fit_batches(args: LoraArguments, generative: Generative, train: pl.DataFrame) -> None:
    """Where each row must carry its own copy of the image, a batch has only as many rows as it may have images."""
    recomputes_layers = any(getattr(args, name, False) for name in CHECKPOINTING_SETTINGS)
    if recomputes_layers and isinstance(generative, Chat):
        generative.can_pack = False  # Checkpointed layers keep no cache, and a prefix is shared through the cache.
    if not generative.shares_images(examples_of(train.head(1))[0]) and args.images_per_batch is not None:
        args.per_device_train_batch_size = min(args.per_device_train_batch_size, args.images_per_batch)
        args.images_per_batch = None


def _with_adapter(network: Any, saved: SavedModel, args: LoraArguments) -> Any:
    import peft

    if saved.is_adapter:
        if any(NOT_ADAPTED.search(name) for name in _adapted_layers(saved)):
            raise SeqaError(
                f"{saved.source} adapts more than the language layers, which are all that we train. Merge it into its "
                "model with peft's merge_and_unload, save that, and fine-tune the saved model."
            )
        if args.lora_rank not in (LoraArguments.lora_rank, saved.settings.get("r")):
            raise SeqaError("The setting lora_rank would be ignored: an adapter keeps its own rank. Remove it.")
        return peft.PeftModel.from_pretrained(network, saved.source, is_trainable=True)
    layers = [name for name, module in network.named_modules() if isinstance(module, torch.nn.Linear)]
    adapted = [name for name in layers if not NOT_ADAPTED.search(name)]
    config = peft.LoraConfig(r=args.lora_rank, lora_alpha=ALPHA_PER_RANK * args.lora_rank, target_modules=adapted)
    model = peft.get_peft_model(network, config)
    # The adapter must find its model from any folder.
    model.active_peft_config.base_model_name_or_path = (
        str(Path(saved.source).resolve()) if saved.is_local else saved.source
    )
    return model


def _adapted_layers(adapter: SavedModel) -> list[str]:
    with safe_open(adapter.settings_path.with_name(ADAPTER_WEIGHTS), framework="pt") as weights:
        return list(weights.keys())


def _wants_swaps(swapper: Swapper, corpus: Corpus, args: LoraArguments, rows: Rows) -> bool:
    """Swaps move a generative model's only head away from train's prior, which costs accuracy where the prior stays."""
    if args.prior is not None:
        return args.prior == "balanced"
    if args.swap_weight or corpus.about.reverses_priors:
        return True
    if holds_validation_out(corpus, args):
        validation = corpus.split("validation").filter(variant=0)
        types = question_type_list(rows.table.head(len(rows.train)))
        if not swapper.still_dominate(numbered_columns(validation, rows.answers, types)):
            log.info("The answers that dominate train do not dominate validation, so images are swapped.")
            return True
    log.info("No images are swapped, since train's prior is expected to stay. If it will not, give --prior balanced.")
    return False
