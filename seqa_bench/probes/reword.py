"""SEQA's test: the same question in other words."""

from collections.abc import Mapping
from typing import Any

from seqa_bench.display.table import percent
from seqa_bench.probes.probe import Probe


class Reword(Probe):
    """It makes no variants. They are the dataset's own rewrites, which are asked along with the originals."""

    order = 10

    def describe(self, figures: Mapping[str, Any]) -> str:
        share = percent(figures["failure_rate"])
        return f"Across rewordings, it does not keep to one answer for {share} of questions."
