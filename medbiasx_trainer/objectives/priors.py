"""Answer priors, counted in train."""

from typing import NamedTuple

import torch
from torch import Tensor

DOMINANT_SHARE = 0.8
MIN_QUESTIONS = 50
"""In a smaller question type, a lopsided count may be chance."""


class Dominance(NamedTuple):
    """A question type that one answer dominates, with that answer and the runner-up."""

    question_type: int
    common: int
    rare: int


def answer_counts(labels: Tensor, question_type_ids: Tensor, group_ids: Tensor) -> Tensor:
    """How often each answer goes with each question type, counting a question once however many rewrites it has."""
    _, group, sizes = group_ids.unique(return_inverse=True, return_counts=True)
    counts = torch.zeros(int(question_type_ids.max()) + 1, int(labels.max()) + 1, dtype=torch.float64)
    return counts.index_put_((question_type_ids, labels), 1 / sizes[group].double(), accumulate=True).float()


def dominated_types(counts: Tensor) -> list[Dominance]:
    found = []
    for question_type, answers in enumerate(counts):
        is_large = answers.sum() >= MIN_QUESTIONS
        if is_large and answers.max() >= DOMINANT_SHARE * answers.sum() and answers.count_nonzero() > 1:
            found.append(Dominance(question_type, *answers.topk(2).indices.tolist()))
    return found
