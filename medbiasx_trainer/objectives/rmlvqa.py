"""RMLVQA (Basu et al. 2023): an angular margin that is larger for rarer answers."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from medbiasx_trainer.classifier.heads import JOINT_TEMPERATURE
from medbiasx_trainer.objectives.ce import CrossEntropy
from medbiasx_trainer.objectives.losses import contrastive_loss, margin_logits
from medbiasx_trainer.objectives.method import Outputs, Targets, Terms
from medbiasx_trainer.objectives.swaps import TWINS_PER_ROW

UNBIASED_BITS = 4.5
"""A question type whose answers have this much entropy has no prior worth correcting."""
LEARNED_SHARE_STEP = 0.1
EPOCHS_PER_STEP = 15
IMPOSSIBLE_LOGIT = -1000


class Rmlvqa(CrossEntropy):
    """Cross-entropy, a margin loss on `cosines`, and a contrastive loss on `features`.

    The margins teach the cosine head to overturn train's prior, so that head answers when the prior is reversed.
    Image swaps join the margin loss too, with the margins of the real rows.
    """

    settings: tuple[str, ...] = (*CrossEntropy.settings, "contrastive_weight", "margin_scale", "margin_noise")
    trains_cosine_head = True
    fits_tokens = False

    def terms(self, outputs: Outputs, targets: Targets) -> Terms:
        terms = super().terms(outputs, targets) | {"margin": self._margin_loss(outputs, targets)}
        weight = self.args.contrastive_weight
        if weight is None:
            # It pulls together all rows with the dominant answer, whatever they show, and so works against the swaps.
            weight = 1.0 if targets.twins is None else 0.0
        if weight:
            terms["contrastive"] = weight * contrastive_loss(outputs["features"], targets.labels)
        return terms

    def margins(self, logits: Tensor, targets: Targets) -> Tensor:
        """1 minus each answer's frequency. For the true answer, the joint head's belief slowly takes its place."""
        frequencies = _biased_frequencies(targets.priors)
        learned = (logits.float().masked_fill(frequencies == 0, IMPOSSIBLE_LOGIT) / JOINT_TEMPERATURE).softmax(-1)
        learned_share = min(1, LEARNED_SHARE_STEP * (targets.epoch // EPOCHS_PER_STEP))
        is_true_answer = F.one_hot(targets.labels, logits.shape[-1]).float()
        return 1 - torch.lerp(self._with_noise(frequencies), learned, learned_share * is_true_answer)

    def _margin_loss(self, outputs: Outputs, targets: Targets) -> Tensor:
        def summed(cosines: Tensor, margins: Tensor, labels: Tensor) -> Tensor:
            return F.cross_entropy(margin_logits(cosines, margins, self.args.margin_scale), labels, reduction="sum")

        total = summed(outputs["cosines"], self.margins(outputs["logits"], targets), targets.labels)
        twins = targets.twins
        if twins is None:
            return total / len(targets.labels)
        margins = 1 - self._with_noise(_biased_frequencies(twins.priors))
        total = total + summed(twins.outputs["cosines"], margins, twins.labels) / TWINS_PER_ROW
        return total / (len(targets.labels) + len(twins.labels) / TWINS_PER_ROW)

    def _with_noise(self, frequencies: Tensor) -> Tensor:
        if not self.training:
            return frequencies
        return frequencies + self.args.margin_noise * torch.randn_like(frequencies)


def _biased_frequencies(priors: Tensor) -> Tensor:
    """The priors, with zeros for a row whose question type has no bias."""
    bits = torch.special.entr(priors).sum(-1, keepdim=True) / math.log(2)
    return priors.masked_fill(bits >= UNBIASED_BITS, 0)
