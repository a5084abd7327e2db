"""ANQI as an `evaluate` module."""

import seqa_metrics
from seqa_metrics.modules import base


class Anqi(base.FunctionMetric):
    function = seqa_metrics.anqi
