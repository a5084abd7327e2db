"""Training methods. Each file here is one, found by its name; its `Loss` is a module with no weights."""

import importlib
import pkgutil

from medbiasx_trainer.methods._base import Method, Targets
from seqa_core.errors import unknown

NAMES = tuple(module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_"))

__all__ = ["NAMES", "Method", "Targets", "method_class"]


def method_class(name: str) -> type[Method]:
    if name not in NAMES:
        raise unknown("method", name, NAMES)
    return importlib.import_module(f"{__name__}.{name}").Loss
