"""95% bootstrap intervals. They resample images, since the rows of one image are not independent."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

RESAMPLES = 1000
MAX_BLOCKS = 2000
"""With more images than this, they are dealt at random into this many blocks, and the blocks are resampled."""


@dataclass(frozen=True)
class Estimate:
    """A figure on the data, and on each resample. NaN stands for "no such rows"."""

    value: float
    draws: NDArray[np.float64]

    @classmethod
    def unknown(cls, value: float = np.nan) -> Self:
        """A figure with no interval, or with no value either."""
        return cls(value, np.full(RESAMPLES, np.nan))

    def __sub__(self, other: Self) -> "Estimate":
        """A paired difference, if both come from one `Resampler`."""
        return Estimate(self.value - other.value, self.draws - other.draws)

    def halfway_to(self, other: Self) -> "Estimate":
        """The mean of two figures, if both come from one `Resampler`."""
        return Estimate((self.value + other.value) / 2, (self.draws + other.draws) / 2)

    @property
    def point(self) -> float | None:
        """The figure on the data, or `None` if there are no such rows."""
        return None if np.isnan(self.value) else self.value

    @property
    def interval(self) -> list[float] | None:
        """The lower and upper end of the 95% interval, or `None` if there is none."""
        draws = self.draws[~np.isnan(self.draws)]
        return np.quantile(draws, [0.025, 0.975]).tolist() if len(draws) else None


class Resampler:
    """One fixed set of resamples of the units, such as images, that the rows belong to.

    `blocks` has each row's block of units, and `weights` says how often each resample draws each block.
    """

    def __init__(self, units: pl.Series) -> None:
        random = np.random.default_rng(0)
        distinct = units.unique().sort()
        self.units, self.size = len(distinct), min(len(distinct), MAX_BLOCKS)
        self.blocks = units.replace_strict(distinct, random.permutation(self.units) % self.size).rename("block")
        picks = random.integers(self.size, size=(RESAMPLES, self.size))
        self.weights = np.stack([np.bincount(row, minlength=self.size) for row in picks]).astype(np.float64)

    def mean(self, blocks: pl.Series, sums: pl.Series, counts: pl.Series | None = None) -> Estimate:
        """The mean of values in these blocks. Each entry is the sum of `counts` values, or else is one value."""
        block = blocks.to_numpy()
        weights = (sums.to_numpy(), None if counts is None else counts.to_numpy())
        totals = np.stack([np.bincount(block, each, self.size) for each in weights]).astype(np.float64)
        with np.errstate(invalid="ignore", divide="ignore"):
            value = float(np.divide(*totals.sum(1)))
            if np.count_nonzero(totals[1]) < 2:  # One image shows nothing of how images vary.
                return Estimate.unknown(value)
            # Not a matrix product: at this size, BLAS spends its time waiting for its threads.
            return Estimate(value, np.divide(*np.einsum("kb,rb->kr", totals, self.weights)))
