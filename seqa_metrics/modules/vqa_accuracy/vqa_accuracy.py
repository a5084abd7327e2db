"""VQA accuracy as an `evaluate` module."""

import seqa_metrics
from seqa_metrics.modules import base


class VqaAccuracy(base.FunctionMetric):
    function = seqa_metrics.vqa_accuracy
