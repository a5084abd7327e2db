"""Fine-tunes a Hugging Face vision-language model with LoRA, on the answers' tokens alone."""

import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import polars as pl
import torch
from pydantic import PositiveInt
from transformers import TrainingArguments, set_seed

from medbiasx_trainer.loop.checkpoints import ResumableTrainer
from medbiasx_trainer.loop.sampling import GroupSampler
from medbiasx_trainer.settings import field_names, from_settings
from seqa_bench.evaluation.questions import Questions
from seqa_bench.examples import examples_of
from seqa_bench.models import Options
from seqa_bench.models.huggingface.loading import generative_model
from seqa_bench.models.saved import SavedModel
from seqa_core.errors import unknown
from seqa_core.example import Example
from seqa_core.extras import import_extra
from seqa_core.rows import has_several_images
from seqa_datasets import Corpus


@dataclass
class LoraSettings:
    lora_rank: PositiveInt = 16
    tiles: bool = True
    validation_groups: PositiveInt = 64


DEFAULTS: dict[str, Any] = {
    "num_train_epochs": 1,
    "per_device_train_batch_size": 4,
    "per_device_eval_batch_size": 4,
    "learning_rate": 2e-4,
    "warmup_steps": 0.05,
    "logging_steps": 10,
    "save_strategy": "no",
    "logging_nan_inf_filter": False,
    "remove_unused_columns": False,
    "prediction_loss_only": True,
    "label_names": ["labels"],
    "dataloader_pin_memory": False,
    "use_cpu": not torch.accelerator.is_available(),
}
_NOT_ADAPTED = re.compile(r"vision|visual|connector|projector|lm_head|\.cls\.")


class LoraTrainer(ResumableTrainer):
    """The stock loop and loss. An epoch draws one phrasing of each question."""

    def method_facts(self) -> dict[str, Any]:
        return {"method": "LoRA", "loss": "cross-entropy on the answers' tokens"}

    def _get_train_sampler(self, train_dataset: Any = None) -> GroupSampler:
        groups = self.train_dataset.rows["group_id"].rank("dense").cast(pl.Int64).to_torch()
        return GroupSampler(groups, groups, self.args.seed)


class _Rows(torch.utils.data.Dataset):
    def __init__(self, rows: pl.DataFrame) -> None:
        self.rows = rows.filter(pl.col("answer").str.contains(r"\S"))

    def __len__(self) -> int:
        return self.rows.height

    def __getitem__(self, index: int) -> tuple[Example, str]:
        return examples_of(self.rows[index])[0], self.rows["answer"][index]


def lora_trainer(name: str, corpus: Corpus, **settings: Any) -> LoraTrainer:
    """`settings` are those of `TrainingArguments` and of `LoraSettings`."""
    peft = import_extra("peft", "lora")
    corpus.check_groups()
    for setting in settings:
        if setting not in field_names(TrainingArguments) | field_names(LoraSettings):
            raise unknown("setting for --model", setting, [*sorted(field_names(LoraSettings)), *DEFAULTS])
    args, lora = from_settings(TrainingArguments, DEFAULTS | settings), from_settings(LoraSettings, settings)
    set_seed(args.seed)
    saved = SavedModel(name)
    base = generative_model(saved.base, Options(tiles=lora.tiles, dtype="float32" if args.use_cpu else "auto"))
    train = _Rows(corpus.split("train"))
    if has_several_images(train.rows):
        base.check_several_images()
    if saved.is_adapter:
        model = peft.PeftModel.from_pretrained(base.network, name, is_trainable=True)
    else:
        layers = [layer for layer, module in base.network.named_modules() if isinstance(module, torch.nn.Linear)]
        adapted = [layer for layer in layers if not _NOT_ADAPTED.search(layer)]
        config = peft.LoraConfig(r=lora.lora_rank, lora_alpha=2 * lora.lora_rank, target_modules=adapted)
        model = peft.get_peft_model(base.network, config)
        # The adapter must find its model from any folder.
        model.peft_config["default"].base_model_name_or_path = str(Path(name).resolve()) if saved.is_local else name

    def collate(rows: list[tuple[Example, str]]) -> Any:
        return base.training_batch(*zip(*rows, strict=True))

    validation = None
    if "validation" in corpus.splits:
        rows = Questions(corpus, "validation", lora.validation_groups).rows
        validation = _Rows(rows.unique("group_id", keep="last", maintain_order=True))
    trainer = LoraTrainer(model, args, collate, train, validation, base.processor)
    trainer.model_accepts_loss_kwargs = False  # BLIP takes any keyword, but always averages over one batch.
    usage = "A LoRA adapter. With the seqa toolkit: `seqa eval THIS_MODEL --data DATA`."
    trainer.card_facts = {"about": asdict(corpus.about), "bases": [saved.base.source], "usage": usage}
    return trainer
