"""What every method takes and gives."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from medbiasx_trainer.objectives.losses import consistency_loss
from medbiasx_trainer.objectives.swaps import TWINS_PER_ROW

if TYPE_CHECKING:
    from medbiasx_trainer.arguments import MedBiasXArguments

RARE_ROW_WEIGHT = 4.0
"""In the swap head's loss. The few real rows with a rare answer are the only sure examples of it."""

Outputs = Mapping[str, Tensor]
Terms = dict[str, Tensor]


class Twins(NamedTuple):
    """A batch's image swaps. A row's twins share one row's weight.

    Args:
        outputs: The model's outputs for the twins.
        labels: The index of the rare answer that each twin is given.
        priors: As in `Targets`.
        is_rare: Marks the batch's real rows that have a rare answer.

    Example:
        `self.cross_entropy(targets.twins.outputs["swap_logits"], targets.twins)`, within a `Method`.
    """

    outputs: Outputs
    labels: Tensor
    priors: Tensor
    is_rare: Tensor


class Targets(NamedTuple):
    """What a method knows of a batch, apart from the model's outputs.

    Args:
        labels: The index of each row's right answer.
        priors: For each row, the frequency in train of every answer to that row's question type.
        epoch: How many epochs have passed.
        group_ids: Equal for the phrasings of one question, if the batch has several.
        twins: The batch's image swaps, if the run makes any.

    >>> Targets(labels=torch.tensor([1]), priors=torch.tensor([[0.9, 0.1]]), epoch=0).twins is None
    True
    """

    labels: Tensor
    priors: Tensor
    epoch: float
    group_ids: Tensor | None = None
    twins: Twins | None = None


class Method(nn.Module):
    """A training method. A subclass writes `terms`; the Trainer adds the terms up, and logs each by its name.

    Every method also gets the consistency and swap terms, where the run asks for them.

    Args:
        args: The run's `MedBiasXArguments`.

    >>> class Focal(Method):
    ...     def terms(self, outputs, targets):
    ...         loss = self.cross_entropy(outputs["logits"], targets)
    ...         return {"focal": ((1 - (-loss).exp()) ** 2 * loss).mean()}
    """

    settings: tuple[str, ...] = ("label_smoothing",)
    """The loss settings that it reads. A run that changes any other is refused."""
    default_swap_weight = 0.0
    trains_cosine_head = False
    shares_question_gradient = False
    """Whether the question head's losses reach the question encoder."""
    fits_tokens = False
    """Whether it can train a generative model, whose rows are the answers' tokens.

    `outputs` then has only `logits` and `question_logits`, which are the model's own without the image and carry no
    gradient. `targets` has no `priors`.
    """

    def __init__(self, args: "MedBiasXArguments") -> None:
        super().__init__()
        self.args = args
        self.swap_weight = self.default_swap_weight if args.swap_weight is None else args.swap_weight

    def terms(self, outputs: Outputs, targets: Targets) -> Terms:
        """Scalar losses by name, from the fields of an `AnswerOutput` and the batch's `Targets`."""
        raise NotImplementedError

    def forward(self, outputs: Outputs, targets: Targets) -> Terms:
        terms = self.terms(outputs, targets)
        if targets.group_ids is not None and self.args.consistency_weight:
            terms["consistency"] = self.args.consistency_weight * consistency_loss(outputs["logits"], targets.group_ids)
        if targets.twins is not None:
            terms["swap"] = self.swap_weight * self._swap_loss(outputs, targets, targets.twins)
        return terms

    def cross_entropy(self, logits: Tensor, targets: Targets | Twins) -> Tensor:
        """For each row, with the run's label smoothing."""
        smoothing = self.args.label_smoothing
        return F.cross_entropy(logits.float(), targets.labels, reduction="none", label_smoothing=smoothing)

    def question_term(self, outputs: Outputs, targets: Targets) -> Terms:
        """Fits the question head, so that it learns what the question alone gives away."""
        return {"question": F.cross_entropy(outputs["question_logits"].float(), targets.labels)}

    def _swap_loss(self, outputs: Outputs, targets: Targets, twins: Twins) -> Tensor:
        """The swap head learns from real rows and twins alike. Twins' labels are noisy, so the joint head does not."""
        real = self.cross_entropy(outputs["swap_logits"], targets) * torch.where(twins.is_rare, RARE_ROW_WEIGHT, 1)
        swapped = self.cross_entropy(twins.outputs["swap_logits"], twins)
        return (real.sum() + swapped.sum() / TWINS_PER_ROW) / len(real)
