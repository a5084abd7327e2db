"""The three answer heads, and the rule that combines them at inference."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers.utils import ModelOutput

from medbiasx_trainer.layers import classifier

TEMPERATURE = 0.15
RULES = ("joint", "mean", "product")
"""How to answer: by the joint head alone, by RMLVQA's mean with the cosine head, or by their product."""


@dataclass
class AnswerOutput(ModelOutput):
    """`scores` are the probabilities to answer by, and are absent in training. The others are what losses need."""

    scores: Tensor | None = None
    logits: Tensor | None = None
    question_logits: Tensor | None = None
    cosines: Tensor | None = None
    features: Tensor | None = None


class AnswerHeads(nn.Module):
    """Joint, question-only and cosine heads, to put on top of any network.

    `MedBiasXTrainer` sets the rule to suit its method, and the rule is saved with the weights.

    >>> heads = AnswerHeads(hidden_size=8, num_answers=3).eval()
    >>> heads(torch.randn(2, 8), torch.randn(2, 8)).scores.shape
    torch.Size([2, 3])
    """

    rule: Tensor
    scale: Tensor

    def __init__(self, hidden_size: int, num_answers: int, dropout: float = 0.5) -> None:
        super().__init__()
        self.joint = classifier(hidden_size, num_answers, dropout)
        self.question = classifier(hidden_size, num_answers, dropout)
        self.directions = nn.Parameter(nn.init.xavier_uniform_(torch.empty(num_answers, hidden_size)))
        self.register_buffer("rule", torch.tensor(0))
        self.register_buffer("scale", torch.tensor(0.0))

    def set_rule(self, rule: str, scale: float) -> None:
        """Choose one of `RULES`. `scale` is the one at which the cosine head is trained."""
        self.rule.fill_(RULES.index(rule))
        self.scale.fill_(scale)

    def forward(self, features: Tensor, question_features: Tensor) -> AnswerOutput:
        """Answer from the joint features and the question's own, both of shape (rows, hidden_size)."""
        logits = self.joint(features)
        cosines = F.linear(F.normalize(features, dim=-1, eps=1e-4), F.normalize(self.directions, dim=-1))
        return AnswerOutput(
            scores=None if self.training else self.scores(logits.float(), cosines.float()),
            logits=logits,
            question_logits=self.question(question_features),
            cosines=cosines,
            features=features,
        )

    def scores(self, logits: Tensor, cosines: Tensor) -> Tensor:
        rule = RULES[int(self.rule)]
        if rule == "mean":
            joint = (F.normalize(logits, dim=-1) / TEMPERATURE).softmax(-1)
            return (joint + F.normalize(cosines, dim=-1).softmax(-1)) / 2
        return (logits + self.scale * cosines if rule == "product" else logits).softmax(-1)
