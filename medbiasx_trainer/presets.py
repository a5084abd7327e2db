"""Presets: one recipe each, for all datasets. A preset lists what it changes in the arguments' defaults."""

from typing import Any

from medbiasx_trainer.arguments import LOSS_SETTINGS, MedBiasXArguments, fastest_precision, refuse_ignored
from medbiasx_trainer.classifier.assembly import ModelArguments
from medbiasx_trainer.objectives import method_class
from medbiasx_trainer.settings import field_names, from_settings
from seqa_core.errors import choose, unknown

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "best": {
        "freeze_backbone": False,
        "augmentation": 1.0,
        "image_noise": 0.0,
        "grid_size": 8,
        "answers_from_question": True,
        "images_per_batch": 16,
        "per_device_train_batch_size": 512,
        "phrasings": 2,
        "num_train_epochs": 75,
        "learning_rate": 0.002,
        "encoder_learning_rate": 1e-4,
        "encoder_rate_decay": 0.8,
        "warmup_steps": 0.08,
    },
    "paper": {
        "backbone": "microsoft/resnet-50",
        "text_backbone": "none",
        "fusion": "updn",
        "hidden_size": 1024,
        "dropout": 0.5,
        "input_dropout": 0.0,
        "image_noise": 0.0,
        "form": "literal",
        "swap_weight": 0.0,
        "num_train_epochs": 40,
        "learning_rate": 0.002,
        "lr_scheduler_type": "constant",
        "warmup_steps": 0,
        "weight_decay": 0.001,
        "adam_beta2": 0.999,
        "max_grad_norm": 0.25,
        "label_smoothing": 0.0,
    },
}


def preset_arguments(preset: str, **changes: Any) -> tuple[MedBiasXArguments, ModelArguments]:
    """A preset's arguments, with any field of either class changed. A change that would be ignored is refused."""
    for name in changes:
        if name not in field_names(MedBiasXArguments) | field_names(ModelArguments):
            raise unknown("setting", name, sorted(field_names(ModelArguments) | set(MedBiasXArguments.__annotations__)))
    unread = set(LOSS_SETTINGS) - set(method_class(changes.get("method", MedBiasXArguments.method)).settings)
    settings = {name: value for name, value in choose("preset", preset, PRESETS).items() if name not in unread}
    if preset == "best":
        settings |= fastest_precision(changes)
    args = from_settings(MedBiasXArguments, settings | changes)
    model_args = from_settings(ModelArguments, settings | changes)
    refuse_ignored(changes, args.ignored_settings() | model_args.ignored_settings())
    return args, model_args
