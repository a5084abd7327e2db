"""Answer priors: counting them in train, and taking a lopsided one out of a trained model.

A model that has memorised train gives its dominant answer with a lead of many nats, far beyond the prior's own log
odds, so margins and logit adjustment barely move it. Its ranking of rows by that lead still carries what it saw.
The correction therefore moves the threshold on the lead, to a quantile of the leads on train.
"""

from typing import NamedTuple

import torch
from torch import Tensor

LOPSIDED = 0.8
MIN_GROUPS = 50
STRENGTHS = (0.0, 0.1, 0.3, 0.5, 0.8)
"""The strengths that validation chooses among."""
CAUTIOUS_STRENGTH = 0.1
REVERSED_STRENGTH = 0.8
"""For a dataset that is known to reverse its priors. Chosen on validation parts carved from the bias splits' train."""


class Prior(NamedTuple):
    question_type: int
    common: int
    rare: int


def answer_counts(labels: Tensor, question_type_ids: Tensor, group_ids: Tensor) -> Tensor:
    """How often each answer goes with each question type, counting a group once."""
    _, group, sizes = group_ids.unique(return_inverse=True, return_counts=True)
    counts = torch.zeros(int(question_type_ids.max()) + 1, int(labels.max()) + 1)
    return counts.index_put_((question_type_ids, labels), 1 / sizes[group], accumulate=True)


def lopsided_priors(counts: Tensor) -> list[Prior]:
    """Each large question type that one answer dominates, with that answer and the runner-up. No answer is in two."""
    priors: list[Prior] = []
    for kind in counts.sum(1).argsort(descending=True).tolist():
        row = counts[kind]
        if row.sum() >= MIN_GROUPS - 0.5 and row.max() >= LOPSIDED * row.sum() and row.count_nonzero() > 1:
            pair = row.topk(2).indices.tolist()
            if not any(answer in prior[1:] for prior in priors for answer in pair):
                priors.append(Prior(kind, *pair))
    return priors


def threshold(leads: Tensor, strength: float) -> float:
    """The lead below which the rare answer is given: that share of the common answer's training rows falls under it."""
    return max(0.0, leads.quantile(strength).item()) if strength else 0.0
