"""The Trainer's arguments."""

from dataclasses import dataclass, field
from typing import Any

import torch
from transformers import TrainingArguments

from medbiasx_trainer.methods import method_class
from seqa_core.errors import SeqaError, unknown

FORMS = ("fitted", "literal", "released")


def option(default: Any, help: str) -> Any:
    return field(default=default, metadata={"help": help})


@dataclass
class MedBiasXArguments(TrainingArguments):
    """`TrainingArguments` with the choice of method, and with defaults that suit a small model on frozen features."""

    method: str = option("medbiasx", "The loss: the name of a file in medbiasx_trainer/methods.")
    form: str = option("fitted", "The form of medbiasx: fitted, literal (the paper's) or released (the authors' code).")
    prior_correction: float | None = option(
        None, "Strength, from 0 to 1, of the fitted form's correction for a lopsided prior."
    )
    ecc_weight: float = option(1.0, "Weight of the energy-aware confidence constraint; 0 turns it off.")
    ecc_margin: float = option(1.0, "The energy margin m.")
    ecc_temperature: float = option(1.0, "The energy temperature T.")
    ddc_weight: float = option(1.0, "Weight of the distribution-aware dependence calibration; 0 turns it off.")
    contrastive_weight: float = option(1.0, "Weight of RMLVQA's contrastive term; 0 turns it off.")
    margin_scale: float = option(20.0, "RMLVQA's scale s on the cosines.")
    margin_noise: float = option(0.1, "Standard deviation of the noise on RMLVQA's margins.")
    consistency_weight: float = option(1.0, "Weight of the agreement among a question's phrasings; 0 turns it off.")
    phrasings: int = option(1, "Phrasings of each question that an epoch draws. The consistency loss needs 2.")
    groups_per_image: int = option(1, "Questions on one image that stay together in a batch, and share its work.")
    encoder_learning_rate: float = option(2e-5, "The peak learning rate of encoders that are not frozen.")

    num_train_epochs: float = option(25.0, "Epochs. Each draws every question once.")
    per_device_train_batch_size: int = option(64, "Training rows in a batch, on each device.")
    per_device_eval_batch_size: int = option(256, "Evaluation rows in a batch, on each device.")
    learning_rate: float = option(2e-3, "The peak learning rate.")
    weight_decay: float = option(0.05, "AdamW's weight decay.")
    adam_beta2: float = option(0.98, "AdamW's decay of squared gradients.")
    warmup_steps: float = option(0.05, "Warm-up steps, or their share of all steps if below 1.")
    label_smoothing: float = option(0.1, "Label smoothing on the joint head. It keeps logit leads bounded.")
    logging_strategy: str = option("epoch", "When to log each loss term: no, epoch or steps.")
    logging_nan_inf_filter: bool = option(False, "Whether to hide a non-finite loss, at a device sync for each step.")
    save_strategy: str = option("no", "When to save checkpoints: no, epoch, steps or best.")
    remove_unused_columns: bool = option(False, "Whether to drop columns that the model does not take.")
    dataloader_pin_memory: bool = option(False, "Whether to pin batches. Cached features are on the device already.")
    use_cpu: bool = option(not torch.accelerator.is_available(), "Whether to train on the CPU.")

    def __post_init__(self) -> None:
        method_class(self.method)
        if self.form not in FORMS:
            raise unknown("form", self.form, FORMS)
        if not 0 <= (self.prior_correction or 0) <= 1 or min(self.phrasings, self.groups_per_image) < 1:
            raise SeqaError("prior_correction must be from 0 to 1, and phrasings and groups_per_image at least 1.")
        self.label_names: list[str] = ["labels"]
        super().__post_init__()

    @property
    def n_gpu(self) -> int:
        """One for each process: DataParallel would cut a batch's images apart from its rows."""
        return min(super().n_gpu, 1)
