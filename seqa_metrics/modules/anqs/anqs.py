"""ANQS as an `evaluate` module."""

import seqa_metrics
from seqa_metrics.modules import base


class Anqs(base.FunctionMetric):
    function = seqa_metrics.anqs
