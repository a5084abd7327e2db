"""Stacked attention networks (Yang et al. 2016)."""

import torch
from torch import Tensor, nn

from medbiasx_trainer.classifier.configuration import MedVqaConfig
from medbiasx_trainer.classifier.fusions.inputs import Fusion, Question, Regions


class San(Fusion):
    """Each layer attends with the query so far, and adds what it saw to that query."""

    def __init__(self, config: MedVqaConfig, regions: int, size: int) -> None:
        super().__init__(config, regions, size)
        hidden, layers = config.hidden_size, range(config.glimpses)
        self.values = nn.Sequential(nn.Linear(size, hidden), nn.Tanh())
        self.keys = nn.ModuleList(nn.Linear(hidden, hidden // 2, bias=False) for _ in layers)
        self.queries = nn.ModuleList(nn.Linear(hidden, hidden // 2) for _ in layers)
        self.scorers = nn.ModuleList(nn.Linear(hidden // 2, 1, bias=False) for _ in layers)

    def forward(self, regions: Regions, question: Question) -> tuple[Tensor, Tensor]:
        regions, joint = Regions(self.values(regions.features), regions.of_row), question.vector
        for keys, query, scorer in zip(self.keys, self.queries, self.scorers, strict=True):
            weights = scorer(torch.tanh(regions.per_row(keys) + query(joint)[:, None])).mT.softmax(-1)
            joint = joint + (weights @ regions.per_row())[:, 0]
        return joint, weights[:, 0]
