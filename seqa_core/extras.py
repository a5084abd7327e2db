"""Optional parts."""

import importlib
from types import ModuleType

from seqa_core.errors import SeqaError


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that needs an extra, or say how to install that."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise SeqaError(
            f"This needs {error.name}, from the extra '{extra}'. In seqa's folder, run: pip install \".[{extra}]\""
        ) from None
