"""UpDn (Anderson et al. 2018), the model of the Med-BiasX paper."""

import torch
from torch import Tensor, nn

from medbiasx_trainer.classifier.configuration import MedVqaConfig
from medbiasx_trainer.classifier.fusions.inputs import Fusion, Question, Regions
from medbiasx_trainer.classifier.layers import projection


class UpDn(Fusion):
    """Question-guided attention over the regions, then the product of the two projections."""

    def __init__(self, config: MedVqaConfig, regions: int, size: int) -> None:
        super().__init__(config, regions, size)
        hidden = config.hidden_size
        self.keys, self.query = projection(size, hidden), projection(hidden, hidden)
        self.scorer = nn.Parameter(torch.randn(hidden) / hidden**0.5)
        self.image, self.question = projection(size, hidden), projection(hidden, hidden)

    def forward(self, regions: Regions, question: Question) -> tuple[Tensor, Tensor]:
        # w·(key ⊙ query) equals key·(w ⊙ query), which needs no product for each region.
        query = self.scorer * self.query(question.vector)
        weights = (query[:, None] @ regions.per_row(self.keys).mT).softmax(-1)
        return self.image((weights @ regions.per_row())[:, 0]) * self.question(question.vector), weights[:, 0]
