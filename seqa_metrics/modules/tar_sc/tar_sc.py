"""TAR-SC as an `evaluate` module."""

import seqa_metrics
from seqa_metrics.modules import base


class TarSc(base.FunctionMetric):
    function = seqa_metrics.tar_sc
