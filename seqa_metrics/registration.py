"""Makes `evaluate.load("tar_sc")` find our modules. `evaluate` has no plugin hook, so its resolver is wrapped."""

from functools import partialmethod, wraps
from pathlib import Path
from types import ModuleType
from typing import Any

import wrapt

from seqa_core import __version__

MODULES_FOLDER = Path(__file__).parent / "modules"
MODULE_NAMES = tuple(sorted(card.parent.name for card in MODULES_FOLDER.glob("*/README.md")))


def install() -> None:
    """Wrap the resolver now, or whenever `evaluate` is imported. Importing it here would load torch."""
    wrapt.register_post_import_hook(_wrap_resolver, "evaluate.loading")
    wrapt.register_post_import_hook(_allow_optional_inputs, "evaluate.module")


def _allow_optional_inputs(module: ModuleType) -> None:
    """`evaluate.combine` demands every input that a module declares, and drops any other. These may be left out."""
    combined = module.CombinedEvaluations
    combined.add = partialmethod(combined.add, questions=None, options=None, other_answers=None)
    combined.add_batch = partialmethod(combined.add_batch, questions=None, options=None, other_answers=None)


def _wrap_resolver(loading: ModuleType) -> None:
    resolve = loading.evaluation_module_factory

    @wraps(resolve)
    def resolve_ours_first(path: str, *args: Any, **kwargs: Any) -> Any:
        if path in MODULE_NAMES:
            return loading.ImportableModule(f"seqa_metrics.modules.{path}.{path}", __version__)
        return resolve(path, *args, **kwargs)

    loading.evaluation_module_factory = resolve_ours_first  # type: ignore[attr-defined]
