"""Greedy gradient ensemble (Han et al. 2021), with its sigmoid losses and all branches updated together."""

from torch import Tensor
from torch.nn import functional as F

from medbiasx_trainer.objectives.method import Method, Outputs, Targets, Terms


class Gge(Method):
    """The question head fits what the type's prior leaves of the label, and the joint head what both leave."""

    settings = ()

    def terms(self, outputs: Outputs, targets: Targets) -> Terms:
        joint, question = outputs["logits"].float(), outputs["question_logits"].float()
        truth = F.one_hot(targets.labels, joint.shape[-1]).float()
        return {
            "residual": _residual_loss(joint, truth, targets.priors + question.detach().sigmoid()),
            "question": _residual_loss(question, truth, targets.priors),
        }


def _residual_loss(logits: Tensor, truth: Tensor, biased_scores: Tensor) -> Tensor:
    """The target is the loss's negative gradient at the biased scores: it shrinks as they grow, but never to 0."""
    target = 2 * truth * (-2 * truth * biased_scores).sigmoid()
    return F.binary_cross_entropy_with_logits(logits, target, reduction="sum") / len(logits)
