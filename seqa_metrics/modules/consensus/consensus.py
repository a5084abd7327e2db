"""Consensus as an `evaluate` module."""

import seqa_metrics
from seqa_metrics.modules import base


class Consensus(base.FunctionMetric):
    function = seqa_metrics.consensus

    def _named(self, result: dict[int, float]) -> dict[str, dict[int, float]]:
        return {"consensus": result}
