"""Probes. Every subclass of `Probe` in a file of this folder is found by its name, with no list to add it to."""

import importlib
import inspect
import pkgutil
from collections.abc import Sequence

from seqa_bench.probes.probe import Probe
from seqa_core.errors import SeqaError
from seqa_core.registry import Registry

__all__ = ["PROBES", "Probe", "ProbeLike", "find_probes"]

ProbeLike = str | Probe | type[Probe]


def _built_in() -> dict[str, type[Probe]]:
    modules = [importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    classes = {kind for module in modules for _, kind in inspect.getmembers(module, inspect.isclass)}
    probes = [kind for kind in classes if issubclass(kind, Probe) and kind is not Probe]
    return {kind().name: kind for kind in sorted(probes, key=lambda kind: (kind.order, kind.__name__))}


PROBES = Registry("probe", _built_in())


def find_probes(given: Sequence[ProbeLike]) -> list[Probe]:
    """Look probes up.

    Args:
        given: Names, import paths such as `mine:Remark`, subclasses of `Probe`, or their instances.

    Returns:
        Each probe once, in the order in which tables list them.

    >>> [probe.name for probe in find_probes(["blank", "negate"])]
    ['negate', 'blank']
    """
    probes: dict[str, Probe] = {}
    for each in given:
        found = PROBES.find(each)
        probe = found() if isinstance(found, type) else found
        if not isinstance(probe, Probe):
            raise SeqaError(f"The probe {each} must be a subclass of seqa_bench.probes.Probe.")
        earlier = probes.setdefault(probe.name, probe)
        if type(earlier) is not type(probe) or vars(earlier) != vars(probe):
            raise SeqaError(f"Two different probes are called {probe.name}. Give one of them another `name`.")
    return sorted(probes.values(), key=lambda probe: probe.order)
