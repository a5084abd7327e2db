"""The settings of a fine-tuning run."""

from dataclasses import dataclass
from typing import Any

from medbiasx_trainer.arguments import MedBiasXArguments, check_counts, fastest_precision, option, refuse_ignored
from medbiasx_trainer.objectives import Method, token_method_class
from medbiasx_trainer.settings import field_names, from_settings
from seqa_core.errors import SeqaError, unknown

PRIORS = ("same", "balanced")
LOWEST_RATE, HIGHEST_RATE = 2e-4, 1e-3
RATE_TIMES_WIDTH = 0.6


@dataclass
class LoraArguments(MedBiasXArguments):
    """`MedBiasXArguments`, with the adapter's settings and with defaults that suit a pretrained model."""

    lora_rank: int = option(16, "The rank of each layer's adapter.")
    tiles: bool = option(True, "Let a model that cuts images into tiles do so.")
    validation_groups: int = option(64, "Validation questions on which the loss is measured, before and after.")

    method: str = option("ce", "The loss: ce, medbiasx, or package.module:Name.")
    images_per_batch: int | None = option(4, "About how many images a batch has, each with all of its questions.")
    per_device_train_batch_size: int = option(128, "The most training rows in a batch, on each device.")
    per_device_eval_batch_size: int = option(4, "Evaluation rows in a batch, on each device.")
    num_train_epochs: float = option(1.0, "Epochs. Each draws every question once.")
    learning_rate: float | None = option(None, "The peak rate. By default, by the model's width.")  # type: ignore[assignment]
    weight_decay: float = option(0.0, "AdamW's weight decay.")
    label_smoothing: float = option(0.0, "Label smoothing, over the whole vocabulary.")
    logging_strategy: str = option("steps", "When to log each loss term: no, epoch or steps.")
    logging_steps: float = option(10, "Steps between two logs.")
    prediction_loss_only: bool = option(True, "Evaluation measures the loss alone.")
    # A step calls the model several times, and not equally often in every process.
    ddp_find_unused_parameters: bool | None = option(False, "Every adapter is used in every step.")
    ddp_broadcast_buffers: bool | None = option(False, "No buffer changes in training.")

    def __post_init__(self) -> None:
        if self.prior is not None and self.prior not in PRIORS:
            raise SeqaError(f"A generative model has no head for the prior {self.prior}. Choose same or balanced.")
        check_counts(self, ("lora_rank", "validation_groups"))
        super().__post_init__()

    def method_class(self) -> type[Method]:
        return token_method_class(self.method)

    def ignored_settings(self) -> dict[str, str]:
        ignored = super().ignored_settings()
        ignored |= dict.fromkeys(("encoder_learning_rate", "encoder_rate_decay"), "only the adapter is trained")
        if self.prior == "same" and self.swap_weight:
            ignored["swap_weight"] = "swaps would move the model away from the prior same"
        return ignored


def default_learning_rate(width: int) -> float:
    """LoRA's usual rate suits models with billions of weights. A narrower one needs more, or it learns too little.

    >>> default_learning_rate(576), default_learning_rate(1200), default_learning_rate(4096)
    (0.001, 0.0005, 0.0002)
    """
    return min(max(RATE_TIMES_WIDTH / width, LOWEST_RATE), HIGHEST_RATE)


def lora_arguments(settings: dict[str, Any]) -> LoraArguments:
    """A setting that is unknown, bad or would be ignored is refused."""
    for name in settings:
        if name not in field_names(LoraArguments):
            raise unknown("setting for --model", name, sorted(LoraArguments.__annotations__))
    args = from_settings(LoraArguments, fastest_precision(settings) | settings)
    refuse_ignored(settings, args.ignored_settings())
    return args
