"""Pair accuracy as an `evaluate` module."""

import seqa_metrics
from seqa_metrics.modules import base


class PairAccuracy(base.FunctionMetric):
    function = seqa_metrics.pair_accuracy
