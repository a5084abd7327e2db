"""Which rows an epoch draws."""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.utils.data import Sampler

EPOCHS_PER_SEED = 100_003
"""Keeps the epochs of one seed from repeating those of the next."""


class GroupSampler(Sampler[int]):
    """A few random phrasings of each group in each epoch, so that an LD dataset costs about what its source does.

    A group's phrasings stay side by side, for the consistency loss. With `by_image`, so do all the groups of one
    image, which then share that image's work in a batch.
    """

    def __init__(self, group_ids: Tensor, image_ids: Tensor, seed: int, phrasings: int = 1, by_image: bool = False):
        self.rows = group_ids.argsort(stable=True)
        self.sizes = group_ids.unique(return_counts=True)[1]
        self.starts = self.sizes.cumsum(0) - self.sizes
        images, self.image_of_group = image_ids[self.rows[self.starts]].unique(return_inverse=True)
        self.image_count = len(images)
        self.phrasings, self.by_image = min(phrasings, int(self.sizes.max())), by_image
        self.seed, self.epoch = seed, 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def rows_of_images(self, count: int) -> int:
        """How many rows an epoch draws for this many images on average, in whole groups."""
        return self.phrasings * round(count * len(self.sizes) / self.image_count)

    def __len__(self) -> int:
        return len(self.sizes) * self.phrasings

    def __iter__(self) -> Iterator[int]:
        generator = torch.Generator().manual_seed(self.seed * EPOCHS_PER_SEED + self.epoch)
        groups = torch.randperm(len(self.sizes), generator=generator)
        if self.by_image:
            turn_of_image = torch.randperm(self.image_count, generator=generator)
            groups = groups[turn_of_image[self.image_of_group[groups]].argsort(stable=True)]
        # Each group's phrasings are picked from a random start, at a random stride that is never 0.
        first, stride = torch.randint(1 << 31, (2, len(groups), 1), generator=generator)
        sizes = self.sizes[groups, None]
        picks = (first + torch.arange(self.phrasings) * (1 + stride % (sizes - 1).clamp(min=1))) % sizes
        yield from self.rows[self.starts[groups, None] + picks].flatten().tolist()
