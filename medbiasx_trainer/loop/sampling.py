"""Which rows an epoch draws."""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.utils.data import Sampler


class GroupSampler(Sampler[int]):
    """A few random phrasings of each group in each epoch, so that an LD dataset costs about what its source does.

    A group's phrasings stay side by side, for the consistency loss. So do `groups_per_image` groups of one image,
    which then share that image's work in a batch.
    """

    def __init__(self, group_ids: Tensor, image_ids: Tensor, seed: int, phrasings: int = 1, groups_per_image: int = 1):
        self.rows = group_ids.argsort(stable=True)
        self.sizes = group_ids.unique(return_counts=True)[1]
        self.starts = self.sizes.cumsum(0) - self.sizes
        self.images = image_ids[self.rows[self.starts]].unique(return_inverse=True)[1]
        self.phrasings, self.groups_per_image = min(phrasings, int(self.sizes.max())), groups_per_image
        self.seed, self.epoch = seed, 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return len(self.sizes) * self.phrasings

    def __iter__(self) -> Iterator[int]:
        generator = torch.Generator().manual_seed(self.seed * 100_003 + self.epoch)

        def shuffled(count: int) -> Tensor:
            return torch.randperm(count, generator=generator)

        order = shuffled(len(self.sizes))
        if self.groups_per_image > 1:
            runs = order[shuffled(len(order))[self.images[order]].argsort(stable=True)].split(self.groups_per_image)
            order = torch.cat([runs[run] for run in shuffled(len(runs))])
        first, stride = torch.randint(1 << 31, (2, len(order), 1), generator=generator)
        sizes = self.sizes[order, None]
        picks = (first + torch.arange(self.phrasings) * (1 + stride % (sizes - 1).clamp(min=1))) % sizes
        yield from self.rows[self.starts[order, None] + picks].flatten().tolist()
