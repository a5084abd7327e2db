"""The Trainer's arguments."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import torch
from transformers import TrainingArguments

from medbiasx_trainer.classifier.rules import HEADS
from medbiasx_trainer.objectives import Method, method_class
from seqa_core.devices import has_fast_bfloat16
from seqa_core.errors import SeqaError, choose, unknown

FORMS = ("fitted", "literal", "released")
LOSS_SETTINGS = (
    "form",
    "label_smoothing",
    "ecc_weight",
    "ecc_margin",
    "ecc_temperature",
    "ddc_weight",
    "contrastive_weight",
    "margin_scale",
    "margin_noise",
)
"""The settings that only some methods read."""


def option(default: Any, help: str) -> Any:
    return field(default=default, metadata={"help": help})


@dataclass
class MedBiasXArguments(TrainingArguments):
    """`TrainingArguments` with the choice of method, and with defaults that suit a small model on frozen features.

    Each field below has its meaning beside it, which `python -m medbiasx_trainer --help` prints. A setting that the
    method would ignore is refused.

    >>> MedBiasXArguments("runs/model", method="ce", swap_weight=3, prior="balanced").method
    'ce'
    """

    method: str = option("medbiasx", "The loss: medbiasx, rmlvqa, ce, rubi, lpf, gge, or package.module:Name.")
    prior: str | None = option(
        None,
        "The answers that you expect in use, which picks the head that answers: same (as in train), balanced or "
        "reversed; or average, the authors' rule. Without it: same, unless validation or the dataset says otherwise.",
    )
    swap_weight: float | None = option(
        None, "Weight of image swaps, made where one answer dominates. Without it: 3 for medbiasx, else 0."
    )
    form: str = option("fitted", "The form of medbiasx: fitted, literal (the paper's) or released (the authors' code).")
    ecc_weight: float = option(1.0, "Weight of the energy-aware confidence constraint; 0 turns it off.")
    ecc_margin: float = option(1.0, "The energy margin m.")
    ecc_temperature: float = option(1.0, "The energy temperature T.")
    ddc_weight: float = option(1.0, "Weight of the distribution-aware dependence calibration; 0 turns it off.")
    contrastive_weight: float | None = option(
        None, "Weight of RMLVQA's contrastive term. Without it: 1, or 0 in a run that swaps images."
    )
    margin_scale: float = option(20.0, "RMLVQA's scale s on the cosines.")
    margin_noise: float = option(0.1, "Standard deviation of the noise on RMLVQA's margins.")
    consistency_weight: float = option(1.0, "Weight of the agreement among a question's phrasings; 0 turns it off.")
    phrasings: int = option(1, "Phrasings of each question that an epoch draws. The consistency loss needs 2.")
    images_per_batch: int | None = option(
        None,
        "Keep each image's questions together, in batches of about this many images, or of the batch size if less.",
    )
    train_on_validation: bool = option(
        False, "Also train on validation's original questions. The model is so labelled."
    )
    encoder_learning_rate: float = option(2e-5, "The peak learning rate of encoders that are not frozen.")
    encoder_rate_decay: float = option(
        1.0, "The factor by which that rate falls for each block below an encoder's top."
    )

    num_train_epochs: float = option(25.0, "Epochs. Each draws every question once.")
    per_device_train_batch_size: int = option(64, "Training rows in a batch, on each device.")
    per_device_eval_batch_size: int = option(256, "Evaluation rows in a batch, on each device.")
    learning_rate: float = option(1e-3, "The peak learning rate.")
    weight_decay: float = option(0.05, "AdamW's weight decay.")
    adam_beta2: float = option(0.98, "AdamW's decay of squared gradients.")
    warmup_steps: float = option(0.05, "Warm-up steps, or their share of all steps if below 1.")
    label_smoothing: float = option(0.1, "Label smoothing on the joint and swap heads.")
    disable_tqdm: bool = option(False, "Whether to hide the progress line.")
    logging_strategy: str = option("epoch", "When to log each loss term: no, epoch or steps.")
    logging_nan_inf_filter: bool = option(False, "Whether to hide a non-finite loss, at a device sync for each step.")
    save_strategy: str = option("no", "When to save checkpoints: no, epoch, steps or best.")
    remove_unused_columns: bool = option(False, "Whether to drop columns that the model does not take.")
    dataloader_pin_memory: bool = option(False, "Whether to pin batches. Cached features are on the device already.")
    use_cpu: bool = option(not torch.accelerator.is_available(), "Whether to train on the CPU.")

    def __post_init__(self) -> None:
        if self.form not in FORMS:
            raise unknown("form", self.form, FORMS)
        if self.prior is not None:
            choose("prior", self.prior, HEADS)
        check_counts(
            self, ("phrasings", "images_per_batch", "per_device_train_batch_size", "per_device_eval_batch_size")
        )
        for name in ("swap_weight", "ecc_weight", "ddc_weight", "contrastive_weight", "consistency_weight"):
            if (getattr(self, name) or 0) < 0:
                raise SeqaError(f"The setting {name} cannot be negative.")
        if not 0 < self.encoder_rate_decay <= 1:
            raise SeqaError("The setting encoder_rate_decay must be above 0 and at most 1.")
        ignored = self.ignored_settings()
        refuse_ignored([name for name in ignored if getattr(self, name) != getattr(type(self), name)], ignored)
        self.label_names: list[str] = ["labels"]
        super().__post_init__()
        if self.train_on_validation and self.do_eval:
            raise SeqaError(
                "With train_on_validation, no rows are left to evaluate on in training. Remove one of them."
            )

    def method_class(self) -> type[Method]:
        """The class that `method` names."""
        return method_class(self.method)

    def ignored_settings(self) -> dict[str, str]:
        """The settings that would change nothing in this run, each with the reason."""
        read = self.method_class().settings
        ignored = {name: f"the method {self.method} does not use it" for name in LOSS_SETTINGS if name not in read}
        ignored["label_smoothing_factor"] = "our losses take label_smoothing"
        if self.phrasings == 1:
            ignored["consistency_weight"] = "it needs phrasings=2 or more"
        if self.ecc_weight == 0:
            ignored |= dict.fromkeys(("ecc_margin", "ecc_temperature"), "ecc_weight is 0")
        return ignored

    @property
    def n_gpu(self) -> int:
        """One for each process: DataParallel would cut a batch's images apart from its rows."""
        return min(super().n_gpu, 1)


def fastest_precision(settings: Mapping[str, Any]) -> dict[str, bool]:
    """The setting that turns bfloat16 on where the device has instructions for it, unless `settings` ask for fp16."""
    on_cpu = settings.get("use_cpu", MedBiasXArguments.use_cpu)
    return {"bf16": not settings.get("fp16") and has_fast_bfloat16(on_cpu)}


def check_counts(arguments: Any, names: Collection[str]) -> None:
    """Refuse any of these settings that is set and below 1."""
    for name in names:
        value = getattr(arguments, name)
        if value is not None and value < 1:
            raise SeqaError(f"The setting {name} must be at least 1, not {value}.")


def refuse_ignored(given: Collection[str], ignored: dict[str, str]) -> None:
    for name in given:
        if name in ignored:
            raise SeqaError(f"The setting {name} would be ignored: {ignored[name]}. Remove it.")
