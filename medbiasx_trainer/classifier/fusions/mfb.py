"""Multi-modal factorized bilinear pooling (Yu et al. 2017), with attention over the image."""

from torch import Tensor, nn
from torch.nn import functional as F

from medbiasx_trainer.classifier.configuration import MedVqaConfig
from medbiasx_trainer.classifier.fusions.inputs import Fusion, Question, Regions

FACTORS = 5


class Mfb(Fusion):
    """One pooling scores the regions, and a second joins what was seen with the question."""

    def __init__(self, config: MedVqaConfig, regions: int, size: int) -> None:
        super().__init__(config, regions, size)
        hidden, narrow = config.hidden_size, config.hidden_size // 4
        self.keys, self.query = nn.Linear(size, FACTORS * narrow), nn.Linear(hidden, FACTORS * narrow)
        self.scorer = nn.Sequential(nn.Linear(narrow, narrow), nn.ReLU(), nn.Linear(narrow, config.glimpses))
        self.image = nn.Linear(config.glimpses * size, FACTORS * hidden)
        self.question = nn.Linear(hidden, FACTORS * hidden)

    def forward(self, regions: Regions, question: Question) -> tuple[Tensor, Tensor]:
        weights = self.scorer(_pooled(regions.per_row(self.keys) * self.query(question.vector)[:, None])).mT.softmax(-1)
        seen = (weights @ regions.per_row()).flatten(1)
        return _pooled(self.image(seen) * self.question(question.vector)), weights.mean(1)


def _pooled(product: Tensor) -> Tensor:
    """Sum over the factors, a signed square root, then a length that suits the layer after it."""
    summed = product.unflatten(-1, (FACTORS, -1)).sum(-2)
    return F.rms_norm(summed * (summed.abs() + 1e-3).rsqrt(), summed.shape[-1:])
