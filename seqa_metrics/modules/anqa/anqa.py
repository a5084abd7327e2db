"""ANQA as an `evaluate` module."""

import seqa_metrics
from seqa_metrics.modules import base


class Anqa(base.FunctionMetric):
    function = seqa_metrics.anqa
