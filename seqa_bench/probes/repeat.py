"""The same request again: the noise floor of a model that samples."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from seqa_bench.display.table import percent
from seqa_bench.probes.probe import Probe
from seqa_core.example import Example

if TYPE_CHECKING:
    from seqa_bench.models import Model


class Repeat(Probe):
    """Asked the very same again, a model must give the same answer."""

    order = 20
    is_noise_floor = True

    def vary(self, example: Example, answer: str) -> list[Example]:
        return [example]

    def runs_by_default(self, model: "Model") -> bool:
        return model.samples

    def describe(self, figures: Mapping[str, Any]) -> str:
        share = percent(figures["failure_rate"])
        return f"Asked the very same again, it does not keep to one answer for {share} of questions."
