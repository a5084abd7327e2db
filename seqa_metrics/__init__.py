"""Metrics for medical VQA, as plain functions. Importing this package also lets `evaluate.load` find them by name."""

from seqa_metrics import registration
from seqa_metrics.accuracy import vqa_accuracy
from seqa_metrics.consistency import consensus, consistency_level, tar_sc
from seqa_metrics.diversity import anqa, anqi, anqs
from seqa_metrics.normalization import normalize_answer
from seqa_metrics.pairs import pair_accuracy
from seqa_metrics.scorers import is_correct

registration.install()

__all__ = [
    "anqa",
    "anqi",
    "anqs",
    "consensus",
    "consistency_level",
    "is_correct",
    "normalize_answer",
    "pair_accuracy",
    "tar_sc",
    "vqa_accuracy",
]
