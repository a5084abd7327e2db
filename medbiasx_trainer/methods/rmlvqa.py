"""RMLVQA (Basu et al. 2023): an angular margin that is larger for rarer answers."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from medbiasx_trainer.heads import TEMPERATURE
from medbiasx_trainer.losses import contrastive_loss, margin_logits
from medbiasx_trainer.methods import ce
from medbiasx_trainer.methods._base import Outputs, Targets, Terms

UNBIASED_BITS = 4.5
"""A question type whose answers have this much entropy has no prior worth correcting."""


class Loss(ce.Loss):
    """Cross-entropy, a margin loss on `cosines`, and a contrastive loss on `features`."""

    averages_heads = True

    def terms(self, outputs: Outputs, targets: Targets) -> Terms:
        logits = margin_logits(outputs["cosines"], self.margins(outputs["logits"], targets), self.args.margin_scale)
        return super().terms(outputs, targets) | {
            "margin": F.cross_entropy(logits, targets.labels),
            "contrastive": self.args.contrastive_weight * contrastive_loss(outputs["features"], targets.labels),
        }

    def margins(self, logits: Tensor, targets: Targets) -> Tensor:
        """1 minus each answer's frequency. For the true answer, the joint head's belief slowly takes its place."""
        bits = torch.special.entr(targets.priors).sum(-1, keepdim=True) / math.log(2)
        frequencies = targets.priors * (bits < UNBIASED_BITS)
        learned = (logits.float().masked_fill(frequencies == 0, -1000) / TEMPERATURE).softmax(-1)
        if self.training:
            frequencies = frequencies + self.args.margin_noise * torch.randn_like(frequencies)
        learned_share = min(1, 0.1 * (targets.epoch // 15)) * F.one_hot(targets.labels, logits.shape[-1]).float()
        return 1 - torch.lerp(frequencies, learned, learned_share)
