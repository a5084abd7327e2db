"""Image swaps, after Zhu et al. 2020 (SSL-VQA).

Where one answer dominates a question type, each row with that answer gets twins: the same question about another
image of the batch, labelled with the rare answer. The question alone then predicts nothing, and only the image can
tell a row from its twins.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from medbiasx_trainer.objectives.priors import Dominance

TWINS_PER_ROW = 3
STILL_DOMINANT_SHARE = 0.7
"""Below the share that counts in train, since a small validation split misses that one by chance."""
NO_ANSWER = -1
IMAGE_INPUTS = ("image", "pixel_values", "image_features")


class Swaps(NamedTuple):
    """For each twin: the row whose question it asks, the row whose image it shows, and its label."""

    question_rows: Tensor
    image_rows: Tensor
    labels: Tensor


class Swapper:
    """Draws a batch's twins. `train` has the columns `labels`, `question_type_ids`, `question_ids` and `image_ids`."""

    def __init__(self, train: Mapping[str, Tensor], dominated: Sequence[Dominance]) -> None:
        self.dominated, types = dominated, train["question_type_ids"]
        self.common = torch.full((int(types.max()) + 1,), NO_ANSWER, device=types.device)
        self.rare = self.common.clone()
        for question_type, common, rare in dominated:
            self.common[question_type], self.rare[question_type] = common, rare
        self.image_count = int(train["image_ids"].max()) + 1
        pairs = self._pairs(train["question_ids"], train["image_ids"])
        self.refuted_pairs = pairs[train["labels"] != self.rare[types]].unique()

    def draw(self, batch: Mapping[str, Tensor]) -> Swaps:
        """A twin never contradicts train. It may repeat a row of train that has the rare answer."""
        types = batch["question_type_ids"]
        rows = (batch["labels"] == self.common[types]).nonzero()[:, 0].repeat(TWINS_PER_ROW)
        pairs = self._pairs(batch["question_ids"][rows, None], batch["image_ids"][None, :])
        places = torch.searchsorted(self.refuted_pairs, pairs).clamp(max=len(self.refuted_pairs) - 1)
        is_refuted = self.refuted_pairs[places] == pairs
        draws, partners = torch.rand(pairs.shape, device=pairs.device).masked_fill(is_refuted, -1).max(dim=1)
        has_partner = draws >= 0
        return Swaps(rows[has_partner], partners[has_partner], self.rare[types[rows[has_partner]]])

    def is_rare(self, batch: Mapping[str, Tensor]) -> Tensor:
        return batch["labels"] == self.rare[batch["question_type_ids"]]

    def still_dominate(self, rows: Mapping[str, Tensor]) -> bool:
        """Whether the answers that dominate train are also far commoner than their runners-up in these other rows."""
        common = rare = 0
        for dominance in self.dominated:
            labels = rows["labels"][rows["question_type_ids"] == dominance.question_type]
            common += int((labels == dominance.common).sum())
            rare += int((labels == dominance.rare).sum())
        return common >= STILL_DOMINANT_SHARE * (common + rare)

    def _pairs(self, question_ids: Tensor, image_ids: Tensor) -> Tensor:
        return question_ids * self.image_count + image_ids


def with_twins(inputs: Mapping[str, Tensor], swaps: Swaps) -> dict[str, Tensor]:
    """A model's inputs, with the twins after the real rows.

    The inputs in `IMAGE_INPUTS` are the image's, and all others the question's. With an `image_index`, images are
    given once for the whole batch, so a twin only points at another.
    """
    extended = {}
    for name, values in inputs.items():
        if name in IMAGE_INPUTS and "image_index" in inputs:
            extended[name] = values
        elif name in IMAGE_INPUTS or name == "image_index":
            extended[name] = torch.cat([values, values[swaps.image_rows]])
        else:
            extended[name] = torch.cat([values, values[swaps.question_rows]])
    return extended
