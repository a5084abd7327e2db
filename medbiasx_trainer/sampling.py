"""Which rows an epoch draws."""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.utils.data import Sampler


class GroupSampler(Sampler[int]):
    """One random phrasing of each group in each epoch, so that an LD dataset costs what its source does."""

    def __init__(self, group_ids: Tensor, seed: int) -> None:
        self.rows = group_ids.argsort(stable=True)
        self.sizes = group_ids.unique(return_counts=True)[1]
        self.starts = self.sizes.cumsum(0) - self.sizes
        self.seed, self.epoch = seed, 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return len(self.sizes)

    def __iter__(self) -> Iterator[int]:
        generator = torch.Generator().manual_seed(self.seed * 100_003 + self.epoch)
        picks = torch.randint(1 << 31, (len(self),), generator=generator) % self.sizes
        yield from self.rows[self.starts + picks][torch.randperm(len(self), generator=generator)].tolist()
