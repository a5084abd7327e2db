"""What every method takes and gives."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from torch import Tensor, nn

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


class Method(nn.Module):
    """Maps outputs and targets to named loss terms. The Trainer adds them up, and logs each."""

    answer_rule: ClassVar[str] = "joint"

    def __init__(self, args: "MedBiasXArguments") -> None:
        super().__init__()
        self.args = args

    def forward(self, outputs: Outputs, targets: Targets) -> Terms:
        raise NotImplementedError
