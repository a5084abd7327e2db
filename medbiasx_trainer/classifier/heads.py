"""The answer heads."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers.utils import ModelOutput

from medbiasx_trainer.classifier import format1
from medbiasx_trainer.classifier.layers import linear
from medbiasx_trainer.classifier.rules import HEADS
from seqa_core.errors import unknown

JOINT_TEMPERATURE = 0.15
"""RMLVQA's temperature on the joint head's logits."""
COSINE_SCALE = 20.0
TEXT_VECTOR_SCALE = 3.0
SMALLEST_NORM = 1e-4
"""Torch's own floor under a vector's length is 0 in float16."""
PRIORS = list(HEADS)


@dataclass
class AnswerOutput(ModelOutput):
    """What the heads give for a batch. Each field has one row for each question, apart from `directions`.

    Args:
        scores: The probabilities to answer by. They are absent in training.
        logits: The joint head's, which sees image and question.
        swap_logits: The swap head's, which has also learned from image swaps. They are absent unless needed.
        question_logits: Those of the head that sees the question alone.
        cosines: The cosine between the joint feature and each answer's direction.
        features: The joint feature.
        directions: A unit vector for each answer.
        attention: The weight of each image region, if the network has any.

    >>> list(AnswerHeads(hidden_size=8, num_answers=3)(torch.randn(2, 8), torch.randn(2, 8)))
    ['logits', 'question_logits', 'cosines', 'features', 'directions']
    """

    scores: Tensor | None = None
    logits: Tensor | None = None
    swap_logits: Tensor | None = None
    question_logits: Tensor | None = None
    cosines: Tensor | None = None
    features: Tensor | None = None
    directions: Tensor | None = None
    attention: Tensor | None = None


class AnswerHeads(nn.Module):
    """Joint, swap, cosine and question-only heads, to put on top of any network.

    `MedBiasXTrainer` chooses the head that answers, and the choice is saved with the weights.

    Args:
        hidden_size: The width of the network's joint feature and of its question feature.
        num_answers: How many answers there are to choose from.
        dropout: The dropout within the joint and swap heads.
        text_size: If above 0, fill `answer_vectors` with a unit text vector of this size for each answer.
            Answers that read alike then share what is learned.

    >>> heads = AnswerHeads(hidden_size=8, num_answers=3).eval()
    >>> heads.prior = "reversed"
    >>> heads(torch.randn(2, 8), torch.randn(2, 8)).scores.shape
    torch.Size([2, 3])
    """

    prior_index: Tensor
    meanings: Tensor

    def __init__(self, hidden_size: int, num_answers: int, dropout: float = 0.2, text_size: int = 0) -> None:
        super().__init__()
        self.hidden, self.joint, self.meaning = _classifier_layers(hidden_size, num_answers, dropout, text_size)
        self.question = nn.Sequential(linear(hidden_size, hidden_size), nn.GELU(), linear(hidden_size, num_answers))
        self.directions = nn.Parameter(nn.init.xavier_uniform_(torch.empty(num_answers, hidden_size)))
        self.swap: nn.ModuleList | None = nn.ModuleList(
            _classifier_layers(hidden_size, num_answers, dropout, text_size)  # type: ignore[arg-type]
        )
        self.register_buffer("prior_index", torch.tensor(0))
        self.register_buffer("meanings", torch.zeros(num_answers, text_size))
        self.trains_swap_head = False
        self.protects_joint_head = False
        """Whether the swap and cosine heads must make do with the features as the joint head shapes them."""
        self.shares_question_gradient = False
        self.register_load_state_dict_pre_hook(format1.adapt_to_saved_weights)

    @property
    def answer_vectors(self) -> Tensor:
        """A text vector for each answer. Saved weights call it `meanings`, and the layer that leads to it `meaning`."""
        return self.meanings

    @property
    def prior(self) -> str:
        """`same`, `balanced`, `reversed` or `average`: the joint, swap or cosine head answers, or the authors' mix."""
        return PRIORS[int(self.prior_index)]

    @prior.setter
    def prior(self, prior: str) -> None:
        if prior not in PRIORS:
            raise unknown("prior", prior, PRIORS)
        self.prior_index.fill_(PRIORS.index(prior))

    def forward(self, features: Tensor, question_features: Tensor, prior: str | None = None) -> AnswerOutput:
        """Answer from the joint features and the question's own, both of shape (rows, hidden_size)."""
        if not self.shares_question_gradient:
            question_features = question_features.detach()
        shared_features = features.detach() if self.protects_joint_head else features
        directions = F.normalize(self.directions, dim=-1)
        outputs = {
            "logits": self._classify(features, self.hidden, self.joint, self.meaning),
            "question_logits": self.question(question_features),
            "cosines": F.linear(F.normalize(shared_features, dim=-1, eps=SMALLEST_NORM), directions),
            "features": features,
            "directions": directions,
        }
        if self.swap is not None and (self.trains_swap_head or not self.training):
            outputs["swap_logits"] = self._classify(shared_features, *self.swap)
        if not self.training:
            outputs["scores"] = self.scores(outputs, prior)
        return AnswerOutput(**outputs)

    def scores(self, outputs: dict[str, Tensor], prior: str | None = None) -> Tensor:
        """The answers' probabilities by the head that `prior` names, or else by the chosen one."""
        logits, cosines = outputs["logits"].float(), outputs["cosines"].float()
        if prior is None and format1.has_own_rule(self):
            return format1.scores(self, logits, _average(logits, cosines))
        match prior or self.prior:
            case "balanced":
                return outputs["swap_logits"].float().softmax(-1)
            case "reversed":
                return (COSINE_SCALE * cosines).softmax(-1)
            case "average":
                return _average(logits, cosines)
            case _:
                return logits.softmax(-1)

    def _classify(self, features: Tensor, hidden: nn.Module, output: nn.Module, to_text: nn.Module | None) -> Tensor:
        states = hidden(features)
        if to_text is None:
            return output(states)
        return output(states) + TEXT_VECTOR_SCALE * to_text(states) @ self.answer_vectors.T


def _classifier_layers(
    hidden_size: int, num_answers: int, dropout: float, text_size: int
) -> tuple[nn.Module, nn.Module, nn.Module | None]:
    """A hidden layer, the layer from it to the answers, and perhaps one from it to the answers' text vectors."""
    wide = 2 * hidden_size
    hidden = nn.Sequential(linear(hidden_size, wide), nn.GELU(), nn.Dropout(dropout))
    return hidden, linear(wide, num_answers), nn.Linear(wide, text_size, bias=False) if text_size else None


def _average(logits: Tensor, cosines: Tensor) -> Tensor:
    """The authors' rule. Unless the logits carry a large negative offset, the joint head drowns the cosine head."""
    joint = (F.normalize(logits, dim=-1) / JOINT_TEMPERATURE).softmax(-1)
    return (F.normalize(cosines, dim=-1).softmax(-1) + joint) / 2
