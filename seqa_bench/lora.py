"""Fine-tunes a Hugging Face vision-language model with LoRA, on the answers' tokens alone."""

import re
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import polars as pl
import torch
from transformers import TrainingArguments, set_seed

from medbiasx_trainer.loop.checkpoints import ResumableTrainer
from medbiasx_trainer.loop.sampling import GroupSampler
from seqa_bench.predictions import sample
from seqa_bench.predictors import Options
from seqa_bench.predictors.loading import generative
from seqa_core.errors import unknown
from seqa_core.extras import import_extra
from seqa_core.images import open_image
from seqa_datasets import Corpus

DEFAULTS: dict[str, Any] = {
    "lora_rank": 16,
    "tiles": True,
    "validation_groups": 64,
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
        self.rows = rows.filter(pl.col("answer").str.contains(r"\S")).select("image", "question", "answer", "group_id")

    def __len__(self) -> int:
        return self.rows.height

    def __getitem__(self, index: int) -> tuple[str, ...]:
        return self.rows.row(index)


def lora_trainer(name: str, corpus: Corpus, **settings: Any) -> LoraTrainer:
    """`settings` are `TrainingArguments`, and `lora_rank`, `tiles` and `validation_groups`."""
    peft = import_extra("peft", "lora")
    corpus.check_groups()
    for setting in settings.keys() - DEFAULTS.keys() - {field.name for field in fields(TrainingArguments)}:
        raise unknown("setting", setting, list(DEFAULTS))
    settings = DEFAULTS | settings
    rank, tiles, validation_groups = map(settings.pop, ("lora_rank", "tiles", "validation_groups"))
    args = TrainingArguments(**settings)
    set_seed(args.seed)
    base = generative(name, Options(tiles=tiles))
    layers = [layer for layer, module in base.model.named_modules() if isinstance(module, torch.nn.Linear)]
    config = peft.LoraConfig(
        r=rank, lora_alpha=2 * rank, target_modules=[n for n in layers if not _NOT_ADAPTED.search(n)]
    )
    model = peft.get_peft_model(base.model, config)
    # The adapter must find its model from any folder.
    model.peft_config["default"].base_model_name_or_path = str(Path(name).resolve()) if Path(name).exists() else name

    def collate(rows: list[tuple[str, ...]]) -> Any:
        paths, questions, answers, _ = zip(*rows, strict=True)
        return base.training_batch(list(map(open_image, paths)), questions, answers)

    validation = None
    if "validation" in corpus.splits:
        rows = sample(corpus, "validation", validation_groups).split("validation")
        validation = _Rows(rows.unique("group_id", keep="last", maintain_order=True))
    trainer = LoraTrainer(model, args, collate, _Rows(corpus.split("train")), validation, base.processor)
    trainer.model_accepts_loss_kwargs = False  # BLIP takes any keyword, but always averages over one batch.
    usage = "A LoRA adapter. With the seqa toolkit: `seqa predict THIS_MODEL DATA --out predictions.jsonl`."
    trainer.card_facts = {"about": asdict(corpus.about), "bases": [name], "usage": usage}
    return trainer
