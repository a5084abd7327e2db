"""The three answer heads, and the rule that combines them at inference."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers.utils import ModelOutput

from medbiasx_trainer.layers import linear

TEMPERATURE = 0.15
MEANING_SCALE = 3.0


@dataclass
class AnswerOutput(ModelOutput):
    """`scores` are the probabilities to answer by, and are absent in training. Losses need the next five."""

    scores: Tensor | None = None
    logits: Tensor | None = None
    question_logits: Tensor | None = None
    cosines: Tensor | None = None
    features: Tensor | None = None
    directions: Tensor | None = None
    attention: Tensor | None = None


class AnswerHeads(nn.Module):
    """Joint, question-only and cosine heads, to put on top of any network.

    `MedBiasXTrainer` sets the rule to suit its method, and the rule is saved with the weights. With a
    `meaning_size`, fill `meanings` with a unit text vector for each answer: alike answers then share what is learned.

    >>> heads = AnswerHeads(hidden_size=8, num_answers=3).eval()
    >>> heads(torch.randn(2, 8), torch.randn(2, 8)).scores.shape
    torch.Size([2, 3])
    """

    averages: Tensor
    """Whether to answer by RMLVQA's mean of the joint and cosine heads, and not by the joint head alone."""
    rivals: Tensor
    """For each answer, the one with which a correction ties it, or itself."""
    offsets: Tensor
    meanings: Tensor

    def __init__(self, hidden_size: int, num_answers: int, dropout: float = 0.2, meaning_size: int = 0) -> None:
        super().__init__()
        wide = 2 * hidden_size
        self.hidden = nn.Sequential(linear(hidden_size, wide), nn.GELU(), nn.Dropout(dropout))
        self.joint = linear(wide, num_answers)
        self.meaning = nn.Linear(wide, meaning_size, bias=False) if meaning_size else None
        self.question = nn.Sequential(linear(hidden_size, hidden_size), nn.GELU(), linear(hidden_size, num_answers))
        self.directions = nn.Parameter(nn.init.xavier_uniform_(torch.empty(num_answers, hidden_size)))
        self.shares_question_gradient = False
        self.register_buffer("averages", torch.tensor(False))
        self.register_buffer("rivals", torch.arange(num_answers))
        self.register_buffer("offsets", torch.zeros(num_answers))
        self.register_buffer("meanings", torch.zeros(num_answers, meaning_size))

    def forward(self, features: Tensor, question_features: Tensor) -> AnswerOutput:
        """Answer from the joint features and the question's own, both of shape (rows, hidden_size)."""
        hidden, directions = self.hidden(features), F.normalize(self.directions, dim=-1)
        logits = self.joint(hidden)
        if self.meaning:
            logits = logits + MEANING_SCALE * self.meaning(hidden) @ self.meanings.T
        cosines = F.linear(F.normalize(features, dim=-1, eps=1e-4), directions)
        return AnswerOutput(
            scores=None if self.training else self.scores(logits.float(), cosines.float()),
            logits=logits,
            question_logits=self.question(
                question_features if self.shares_question_gradient else question_features.detach()
            ),
            cosines=cosines,
            features=features,
            directions=directions,
        )

    def scores(self, logits: Tensor, cosines: Tensor) -> Tensor:
        mean = (F.normalize(cosines, dim=-1).softmax(-1) + (F.normalize(logits, dim=-1) / TEMPERATURE).softmax(-1)) / 2
        # A correction only moves probability between two rivals, so it cannot touch questions of another kind.
        joint = logits.softmax(-1)
        corrected = (joint + joint[:, self.rivals]) * (logits - logits[:, self.rivals] + self.offsets).sigmoid()
        return torch.where(self.averages, mean, corrected)

    def set_correction(self, common: int, rare: int, threshold: float) -> None:
        """Prefer the rare answer wherever the common one's logit leads it by less than `threshold`."""
        self.rivals[common], self.rivals[rare] = rare, common
        self.offsets[common], self.offsets[rare] = -threshold, threshold

    def clear_corrections(self) -> None:
        self.rivals.copy_(torch.arange(len(self.rivals)))
        self.offsets.zero_()
