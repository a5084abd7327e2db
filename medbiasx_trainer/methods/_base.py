"""What every method takes and gives."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from torch import Tensor, nn
from torch.nn import functional as F

from medbiasx_trainer.losses import consistency_loss

if TYPE_CHECKING:
    from medbiasx_trainer.arguments import MedBiasXArguments

Outputs = Mapping[str, Tensor]
Terms = dict[str, Tensor]


class Targets(NamedTuple):
    """What a loss knows of a batch, apart from the model's outputs."""

    labels: Tensor
    priors: Tensor
    """For each row, the frequency in train of every answer to that row's question type."""
    epoch: float
    group_ids: Tensor | None = None


class Method(nn.Module):
    """Maps outputs and targets to named loss terms. The Trainer adds them up, and logs each."""

    averages_heads = False
    """Answer by the mean of the joint and cosine heads, and not by the joint head alone."""
    corrects_prior = False
    shares_question_gradient = False
    """Let the question head's losses reach the question encoder."""

    def __init__(self, args: "MedBiasXArguments") -> None:
        super().__init__()
        self.args = args

    def terms(self, outputs: Outputs, targets: Targets) -> Terms:
        raise NotImplementedError

    def forward(self, outputs: Outputs, targets: Targets) -> Terms:
        terms = self.terms(outputs, targets)
        if targets.group_ids is not None and self.args.consistency_weight:
            terms["consistency"] = self.args.consistency_weight * consistency_loss(outputs["logits"], targets.group_ids)
        return terms

    def cross_entropy(self, logits: Tensor, targets: Targets) -> Tensor:
        """For each row, with the run's label smoothing."""
        smoothing = self.args.label_smoothing
        return F.cross_entropy(logits.float(), targets.labels, reduction="none", label_smoothing=smoothing)

    def question_term(self, outputs: Outputs, targets: Targets) -> Terms:
        """Fits the question head, so that it learns what the question alone gives away."""
        return {"question": F.cross_entropy(outputs["question_logits"].float(), targets.labels)}
