"""What every fusion takes and gives."""

from collections.abc import Callable
from typing import NamedTuple

from torch import Tensor, nn

from medbiasx_trainer.classifier.configuration import MedVqaConfig


class Question(NamedTuple):
    vector: Tensor
    """(rows, hidden)"""
    tokens: Tensor
    """(rows, tokens, hidden)"""
    mask: Tensor
    """(rows, tokens), true for real tokens."""


class Regions(NamedTuple):
    features: Tensor
    """(images, regions, size), with each of the batch's images once. Region 0 is the whole image."""
    of_row: Tensor
    """Each row's image."""

    def per_row(self, layer: Callable[[Tensor], Tensor] = lambda features: features) -> Tensor:
        """Apply a layer once for each image, then give every row its image's result."""
        return layer(self.features).index_select(0, self.of_row)


class Fusion(nn.Module):
    """Gives the joint features (rows, hidden), and the attention that each row paid to each region."""

    def __init__(self, config: MedVqaConfig, regions: int, size: int) -> None:
        super().__init__()

    def forward(self, regions: Regions, question: Question) -> tuple[Tensor, Tensor]:
        raise NotImplementedError
