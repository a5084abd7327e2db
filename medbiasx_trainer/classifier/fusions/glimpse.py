"""The default fusion: UpDn's idea at a fraction of its cost."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from medbiasx_trainer.classifier.configuration import MedVqaConfig
from medbiasx_trainer.classifier.fusions.inputs import Fusion, Question, Regions
from medbiasx_trainer.classifier.layers import normed


class Glimpse(Fusion):
    """The question is projected to the regions' space, so no region is ever projected. Positions are learned."""

    def __init__(self, config: MedVqaConfig, regions: int, size: int) -> None:
        super().__init__(config, regions, size)
        hidden, self.glimpses = config.hidden_size, config.glimpses
        self.positions = nn.Parameter(0.5 * torch.randn(regions, size))
        self.queries = nn.Linear(hidden, self.glimpses * size)
        self.image = nn.Sequential(nn.Dropout(config.input_dropout), nn.Linear((self.glimpses + 1) * size, hidden))
        self.question = nn.Linear(hidden, hidden)

    def forward(self, regions: Regions, question: Question) -> tuple[Tensor, Tensor]:
        features = regions.per_row()
        queries = self.queries(question.vector).unflatten(1, (self.glimpses, -1))
        # Positions enter as terms of their own, so that no gradient flows through the large tensor of regions.
        weights = ((queries @ features.mT + queries @ self.positions.T) / features.shape[-1] ** 0.5).softmax(-1)
        seen = (weights @ features + weights @ self.positions).flatten(1)
        image = F.gelu(normed(self.image(torch.cat([seen, features[:, 0]], dim=1))))
        return normed(image * self.question(question.vector) + question.vector), weights.mean(1)
