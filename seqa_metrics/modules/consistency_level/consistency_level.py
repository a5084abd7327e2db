"""Consistency level as an `evaluate` module."""

import seqa_metrics
from seqa_metrics.modules import base


class ConsistencyLevel(base.FunctionMetric):
    function = seqa_metrics.consistency_level
