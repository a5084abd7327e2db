"""Training methods: named loss terms over a model's answer scores. Each has a file here."""

from medbiasx_trainer.objectives.ce import CrossEntropy
from medbiasx_trainer.objectives.gge import Gge
from medbiasx_trainer.objectives.lpf import Lpf
from medbiasx_trainer.objectives.medbiasx import MedBiasX, MedBiasXOnTokens
from medbiasx_trainer.objectives.method import Method, Targets, Twins
from medbiasx_trainer.objectives.rmlvqa import Rmlvqa
from medbiasx_trainer.objectives.rubi import Rubi
from seqa_core.errors import SeqaError
from seqa_core.registry import Registry

__all__ = ["METHODS", "Method", "Targets", "Twins"]

METHODS = Registry(
    "method", {"ce": CrossEntropy, "rubi": Rubi, "lpf": Lpf, "gge": Gge, "rmlvqa": Rmlvqa, "medbiasx": MedBiasX}
)


def method_class(name: str | type[Method]) -> type[Method]:
    found = METHODS.find(name)
    if not (isinstance(found, type) and issubclass(found, Method)):
        raise SeqaError(f"The method {name} must be a subclass of medbiasx_trainer.Method.")
    return found


def token_method_class(name: str | type[Method]) -> type[Method]:
    """The method as it trains a generative model."""
    found = method_class(name)
    if found is MedBiasX:
        return MedBiasXOnTokens
    if not found.fits_tokens:
        raise SeqaError(
            f"The method {getattr(name, '__name__', name)} needs our classifier's heads, so it cannot train a "
            "generative model. With --model, choose ce, medbiasx, or a method of your own that sets fits_tokens."
        )
    return found
