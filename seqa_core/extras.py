"""Optional parts."""

import importlib
from importlib.metadata import version
from types import ModuleType

from seqa_core.errors import SeqaError


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that needs an extra, or say how to install that."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise SeqaError(f"This needs {error.name}, from the extra '{extra}'. {_how_to_install(extra)}") from None


def _how_to_install(extra: str) -> str:
    advice = f'In seqa\'s folder, run: pip install ".[{extra}]"'
    if extra != "vision":
        return advice
    # Unless torch is named too, pip takes the newest torchvision, and replaces the user's torch to match it.
    return (
        f'{advice} "torch=={version("torch")}"\n'
        "If your torch came from PyTorch's own index, take torchvision from there too."
    )
