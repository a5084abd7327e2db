"""Presets: one recipe each, for all datasets. A preset lists what it changes in the arguments' defaults."""

from dataclasses import fields
from typing import Any

from medbiasx_trainer.arguments import MedBiasXArguments
from medbiasx_trainer.assembly import ModelArguments
from seqa_core.errors import SeqaError, choose, unknown

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "best": {"grid_size": 8, "glimpses": 4, "num_train_epochs": 40, "phrasings": 2},
    "paper": {
        "backbone": "microsoft/resnet-50",
        "text_backbone": "none",
        "fusion": "updn",
        "hidden_size": 1024,
        "dropout": 0.5,
        "input_dropout": 0.0,
        "form": "literal",
        "num_train_epochs": 40,
        "lr_scheduler_type": "constant",
        "warmup_steps": 0,
        "weight_decay": 0.001,
        "adam_beta2": 0.999,
        "max_grad_norm": 0.25,
        "label_smoothing": 0.0,
    },
}


def preset_arguments(preset: str, **changes: Any) -> tuple[MedBiasXArguments, ModelArguments]:
    """A preset's arguments, with any field of either class changed."""
    values = choose("preset", preset, PRESETS) | changes
    training, model = ({field.name for field in fields(kind)} for kind in (MedBiasXArguments, ModelArguments))
    for name in values.keys() - training - model:
        raise unknown("setting", name, sorted(model | set(MedBiasXArguments.__annotations__)))
    for field in (field for kind in (MedBiasXArguments, ModelArguments) for field in fields(kind)):
        if isinstance(field.default, int | float) and isinstance(values.get(field.name), str):
            raise SeqaError(f"The setting {field.name} must be a number, true or false, not {values[field.name]!r}.")
    return (
        MedBiasXArguments(**{name: value for name, value in values.items() if name not in model}),
        ModelArguments(**{name: value for name, value in values.items() if name in model}),
    )
