"""Chooses the head that answers."""

import math
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from medbiasx_trainer.classifier.rules import DEFAULT_RULE, Rule, requested_rule

CLEAR_LEAD = 1.96
"""In standard errors: the lead on validation from which it is no longer put down to chance."""


def first_rule(requested: str | None, trained_priors: Sequence[str], dataset_reverses_priors: bool) -> Rule:
    """The rule before any validation row is seen."""
    if requested is not None:
        return requested_rule(requested, trained_priors)
    if not dataset_reverses_priors:
        return DEFAULT_RULE
    if "reversed" in trained_priors:
        return Rule("reversed", "the dataset declares that its test split reverses train's priors")
    if "balanced" in trained_priors:
        return Rule("balanced", "the dataset declares reversed priors, and this method trains no cosine head")
    return Rule("same", "this method trains no other head")


def validated_rule(first: Rule, is_right: Mapping[str, Tensor], image_ids: Tensor) -> Rule:
    """The first rule, unless validation clearly prefers another.

    `is_right` says, for each prior, which validation rows its head answers right. Each in turn must clearly beat the
    best so far, so a head that overturns the prior never wins narrowly over one that looks at the image.
    """
    accuracy = {prior: rows.float().mean().item() for prior, rows in is_right.items()}
    best = first.prior
    for prior, rows in is_right.items():
        if _lead(rows, is_right[best], image_ids) >= CLEAR_LEAD:
            best = prior
    if best == first.prior:
        return Rule(first.prior, f"{first.reason}, and validation does not clearly prefer another")
    figures = f"{accuracy[best]:.1%} against {accuracy[first.prior]:.1%} for {first.prior}"
    return Rule(best, f"validation clearly prefers it: {figures}")


def _lead(one: Tensor, other: Tensor, image_ids: Tensor) -> float:
    """McNemar's statistic, over images: the rows of one image are not independent, so three images prove nothing."""
    images = image_ids.unique(return_inverse=True)[1]
    gains = torch.bincount(images, weights=one.float() - other.float())
    spread = math.sqrt(gains.square().sum())
    return float(gains.sum()) / spread if spread else 0.0
