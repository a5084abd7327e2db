"""The loss terms of Med-BiasX and RMLVQA. Each works in float32 or better, whatever its inputs' precision."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from medbiasx_trainer.classifier.heads import SMALLEST_NORM

DDC_EPSILON = 1e-3
DDC_LINEAR_ABOVE = 10.0
TINY = 1e-6
"""Keeps roots and logarithms away from 0, where their slope is infinite."""


def ecc_loss(logits: Tensor, question_logits: Tensor, margin: float = 1.0, temperature: float = 1.0) -> Tensor:
    """Energy-aware confidence constraint (equations 3 and 4): the joint head's energy must be lower by `margin`.

    Args:
        logits: The joint head's, of shape (rows, answers).
        question_logits: Those of the head that sees the question alone, of the same shape.
        margin: The paper's m.
        temperature: The paper's T.

    Returns:
        The mean over the rows of the squared shortfall.

    >>> ecc_loss(torch.zeros(2, 3), torch.zeros(2, 3), margin=2.0)
    tensor(4.)
    """
    gap = margin + _energy(logits, temperature) - _energy(question_logits, temperature)
    return gap.relu().square().mean()


def ddc_loss(logits: Tensor, question_logits: Tensor, labels: Tensor) -> Tensor:
    """Distribution-aware dependence calibration (equations 5 to 7).

    Two departures keep it finite: an epsilon under D_q, and an exponential that continues as a line above 10.

    Args:
        logits: The joint head's, of shape (rows, answers).
        question_logits: Those of the head that sees the question alone, of the same shape.
        labels: Each row's right answer, as an index or as a distribution over the answers.

    Returns:
        One loss for the whole batch, which falls as the joint head gets nearer to the labels than the other.

    >>> round(ddc_loss(torch.zeros(1, 2), torch.zeros(1, 2), torch.tensor([0])).item(), 2)  # 1 + log 2
    1.69
    """
    joint, question = _divergence(logits, labels), _divergence(question_logits, labels)
    return _ddc_exponential(joint, question) + _ddc_logarithm(joint, question)


def released_ddc_loss(logits: Tensor, question_logits: Tensor, answer_logits: Tensor) -> Tensor:
    """DDC as the authors' code has it.

    The label distribution is a learned one, each KL runs the other way and is summed over the batch, and the
    exponential is dropped when the joint head is the further off.
    """
    answers = _widened(answer_logits).log_softmax(-1)
    joint, question = (
        F.kl_div(answers, _widened(each).log_softmax(-1), reduction="sum", log_target=True).clamp(min=0)
        for each in (logits, question_logits)
    )
    return torch.where(joint <= question, _ddc_exponential(joint, question), 0) + _ddc_logarithm(joint, question)


def consistency_loss(logits: Tensor, group_ids: Tensor) -> Tensor:
    """The mean KL divergence of each row's answer from the consensus of its group's rows in the batch."""
    log_probabilities = _widened(logits).log_softmax(-1)
    same = (group_ids[:, None] == group_ids[None, :]).to(log_probabilities.dtype)
    consensus = (F.normalize(same, p=1, dim=1) @ log_probabilities.exp()).detach().to(log_probabilities.dtype)
    return F.kl_div(log_probabilities, consensus, reduction="batchmean")


def _ddc_exponential(joint: Tensor, question: Tensor) -> Tensor:
    gap = joint - question
    return gap.clamp(max=DDC_LINEAR_ABOVE).exp() * (1 + (gap - DDC_LINEAR_ABOVE).relu())


def _ddc_logarithm(joint: Tensor, question: Tensor) -> Tensor:
    return torch.log1p(joint / (question + DDC_EPSILON))


def margin_logits(cosines: Tensor, margins: Tensor, scale: float) -> Tensor:
    """s·cos(θ + m) for each answer, continued as s·(cos θ - m·sin m) where θ + m passes π."""
    cosines = _widened(cosines)
    sines = (1 - cosines.square()).clamp(min=TINY).sqrt()
    shifted = cosines * margins.cos() - sines * margins.sin()
    return scale * torch.where(cosines > (math.pi - margins).cos(), shifted, cosines - margins * margins.sin())


def contrastive_loss(features: Tensor, labels: Tensor) -> Tensor:
    """RMLVQA's pull between rows with one answer and push between the others. It is 0 for a batch with one answer."""
    unit = F.normalize(_widened(features), dim=-1, eps=SMALLEST_NORM)
    cosines = unit @ unit.T
    same = labels[:, None] == labels[None, :]
    push = cosines.exp().masked_fill(same, 0).sum().clamp(min=TINY).log()
    pull = cosines.masked_fill(~same, 0).sum() / same.sum()
    return torch.where(same.all(), 0, push - pull)


def _energy(logits: Tensor, temperature: float) -> Tensor:
    return -temperature * torch.logsumexp(_widened(logits) / temperature, dim=-1)


def _divergence(logits: Tensor, labels: Tensor) -> Tensor:
    """KL(labels ‖ softmax(logits)), averaged over the batch."""
    log_probabilities = _widened(logits).log_softmax(dim=-1)
    if labels.ndim == 1:
        return F.nll_loss(log_probabilities, labels.long())
    return F.kl_div(log_probabilities, labels.to(log_probabilities.dtype), reduction="batchmean").clamp(min=0)


def _widened(values: Tensor) -> Tensor:
    return values.to(torch.promote_types(values.dtype, torch.float32))
