"""The Trainer's arguments."""

from dataclasses import dataclass, field
from typing import Any

import torch
from transformers import TrainingArguments

from medbiasx_trainer.heads import RULES
from medbiasx_trainer.methods import method_class
from seqa_core.errors import unknown


def option(default: Any, help: str) -> Any:
    return field(default=default, metadata={"help": help})


@dataclass
class MedBiasXArguments(TrainingArguments):
    """`TrainingArguments` with the choice of method, and with defaults that suit a small model on frozen features."""

    method: str = option("medbiasx", "The loss: the name of a file in medbiasx_trainer/methods.")
    answer_rule: str | None = option(None, "How the heads combine: joint, mean or product. Each method has a default.")
    ecc_weight: float = option(1.0, "Weight of the energy-aware confidence constraint; 0 turns it off.")
    ecc_margin: float = option(1.0, "The energy margin m.")
    ecc_temperature: float = option(1.0, "The energy temperature T.")
    ddc_weight: float = option(1.0, "Weight of the distribution-aware dependence calibration; 0 turns it off.")
    contrastive_weight: float = option(1.0, "Weight of RMLVQA's contrastive term; 0 turns it off.")
    margin_scale: float = option(20.0, "RMLVQA's scale s on the cosines.")
    margin_noise: float = option(0.1, "Standard deviation of the noise on RMLVQA's margins.")

    num_train_epochs: float = option(30.0, "Epochs. Each draws one phrasing of every question.")
    per_device_train_batch_size: int = option(64, "Training rows in a batch, on each device.")
    per_device_eval_batch_size: int = option(256, "Evaluation rows in a batch, on each device.")
    learning_rate: float = option(2e-3, "The peak learning rate.")
    weight_decay: float = option(1e-3, "AdamW's weight decay.")
    warmup_steps: float = option(0.05, "Warm-up steps, or their share of all steps if below 1.")
    max_grad_norm: float = option(0.25, "The norm at which gradients are clipped.")
    logging_strategy: str = option("epoch", "When to log each loss term: no, epoch or steps.")
    save_strategy: str = option("no", "When to save checkpoints: no, epoch, steps or best.")
    remove_unused_columns: bool = option(False, "Whether to drop columns that the model does not take.")
    dataloader_pin_memory: bool = option(torch.cuda.is_available(), "Whether to pin batches in memory.")

    def __post_init__(self) -> None:
        method_class(self.method)
        if self.answer_rule not in (None, *RULES):
            raise unknown("answer rule", str(self.answer_rule), RULES)
        self.label_names: list[str] = ["labels"]
        super().__post_init__()
