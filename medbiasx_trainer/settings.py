"""Checks settings that a user typed against the dataclasses that take them."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from seqa_core.errors import SeqaError, first_line

T = TypeVar("T")


def field_names(kind: Any) -> set[str]:
    return {field.name for field in fields(kind) if field.init}


def from_settings(kind: type[T], settings: Mapping[str, Any]) -> T:
    """The dataclass made from those of the settings that are its fields. A bad value gets a message that names it."""

    values = {}
    for field in fields(kind):  # type: ignore[arg-type]
        if field.name not in settings:
            continue
        if isinstance(settings[field.name], type):  # A plug-in, given as itself.
            values[field.name] = settings[field.name]
            continue
        annotation: Any = field.type
        try:
            values[field.name] = TypeAdapter(annotation).validate_python(settings[field.name])
        except ValidationError as error:
            cause = error.errors()[0]["msg"].replace("Input", "It")
            raise SeqaError(f"The setting {field.name} cannot be {settings[field.name]!r}. {cause}.") from None
    try:
        return kind(**values)
    except (ValueError, TypeError, ImportError, OSError) as error:
        if isinstance(error, SeqaError):
            raise
        raise SeqaError(f"These settings cannot be used: {first_line(error)}") from None
