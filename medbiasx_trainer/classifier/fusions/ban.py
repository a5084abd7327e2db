"""Bilinear attention networks (Kim et al. 2018)."""

import torch
from torch import Tensor, nn

from medbiasx_trainer.classifier.configuration import MedVqaConfig
from medbiasx_trainer.classifier.fusions.inputs import Fusion, Question, Regions
from medbiasx_trainer.classifier.layers import linear, projection


class Ban(Fusion):
    """Each glimpse weighs every pair of region and token, and adds their joint feature to the tokens."""

    def __init__(self, config: MedVqaConfig, regions: int, size: int) -> None:
        super().__init__(config, regions, size)
        hidden, glimpses = config.hidden_size, range(config.glimpses)
        self.keys, self.queries = projection(size, hidden), projection(hidden, hidden)
        self.scorers = nn.Parameter(torch.randn(config.glimpses, hidden) / hidden**0.5)
        self.images = nn.ModuleList(projection(size, hidden) for _ in glimpses)
        self.words = nn.ModuleList(projection(hidden, hidden) for _ in glimpses)
        self.outputs = nn.ModuleList(linear(hidden, hidden) for _ in glimpses)

    def forward(self, regions: Regions, question: Question) -> tuple[Tensor, Tensor]:
        tokens, mask = question.tokens, question.mask[..., None]
        keys, queries = regions.per_row(self.keys), self.queries(tokens)
        for scorer, image, words, output in zip(self.scorers, self.images, self.words, self.outputs, strict=True):
            scores = ((queries * scorer) @ keys.mT).masked_fill(~mask, -torch.inf)
            weights = scores.flatten(1).softmax(-1).view_as(scores)
            tokens = tokens + output(((weights @ regions.per_row(image)) * words(tokens)).sum(1))[:, None]
        return (tokens * mask).sum(1) / mask.sum(1), weights.sum(1)
