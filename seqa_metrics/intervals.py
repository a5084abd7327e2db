"""95% bootstrap intervals. They resample images, since the rows of one image are not independent."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

RESAMPLES = 1000
QUANTILES = (0.025, 0.975)
SEED = 0
MAX_BLOCKS = 2000
"""With more images than this, they are divided at random into this many blocks, and the blocks are resampled."""


@dataclass(frozen=True)
class Estimate:
    """A figure on the data, and on each resample. NaN stands for "no such rows"."""

    value: float
    draws: NDArray[np.float64]
    trials: int = 0
    """For a share, on how many independent units it rests. For any other figure, 0."""

    @classmethod
    def unknown(cls, value: float = np.nan) -> Self:
        """A figure with no interval, or with no value either."""
        return cls(value, np.full(RESAMPLES, np.nan))

    def __sub__(self, other: Self) -> "Estimate":
        """A paired difference, if both come from one `Resampler`."""
        return Estimate(self.value - other.value, self.draws - other.draws)

    def halfway_to(self, other: Self) -> "Estimate":
        """The mean of two figures, if both come from one `Resampler`."""
        return Estimate((self.value + other.value) / 2, (self.draws + other.draws) / 2, min(self.trials, other.trials))

    @property
    def point(self) -> float | None:
        """The figure on the data, or `None` if there are no such rows."""
        return None if np.isnan(self.value) else self.value

    @property
    def interval(self) -> list[float] | None:
        """The lower and upper end of the 95% interval, or `None` if there is none.

        A share of none or of all is the same in every resample, however few its units. So it gets the exact binomial
        interval of Clopper and Pearson.
        """
        draws = self.draws[~np.isnan(self.draws)]
        if not len(draws):
            return None
        if self.trials and self.value in (0, 1):
            lowest_for_all = QUANTILES[0] ** (1 / self.trials)
            return [lowest_for_all, 1.0] if self.value == 1 else [0.0, 1 - lowest_for_all]
        return np.quantile(draws, QUANTILES).tolist()


def differences(these: Mapping[str, Estimate], others: Mapping[str, Estimate]) -> dict[str, Estimate]:
    """Each of these figures minus the other one of its name, where there is one."""
    return {name: estimate - others[name] for name, estimate in these.items() if name in others}


class Resampler:
    """One fixed set of resamples of the units, such as images, that the rows belong to.

    Args:
        units: Each row's unit.

    Attributes:
        blocks: Each row's block, as a number. A block is one unit, or several if there are over `MAX_BLOCKS`.
        size: The number of blocks.
        weights: For each resample, how often it draws each block.
    """

    def __init__(self, units: pl.Series) -> None:
        random = np.random.default_rng(SEED)
        distinct = units.unique().sort()
        self.units, self.size = len(distinct), min(len(distinct), MAX_BLOCKS)
        self.blocks = units.replace_strict(distinct, random.permutation(self.units) % self.size).rename("block")
        picks = random.integers(self.size, size=(RESAMPLES, self.size))
        self.weights = np.stack([np.bincount(row, minlength=self.size) for row in picks]).astype(np.float64)

    def share(self, blocks: pl.Series, sums: pl.Series, counts: pl.Series | None = None) -> Estimate:
        """The `mean` of values that lie between 0 and 1, or are true and false."""
        return replace(self.mean(blocks, sums.cast(pl.Float64), counts), trials=blocks.n_unique())

    def mean(self, blocks: pl.Series, sums: pl.Series, counts: pl.Series | None = None) -> Estimate:
        """The mean of some values, on the data and on each resample.

        Args:
            blocks: The block of each entry.
            sums: Each entry's value, or the sum of its values if it stands for several.
            counts: How many values each entry stands for. By default, one.
        """
        block = blocks.to_numpy()
        sum_by_block = np.bincount(block, sums.to_numpy(), self.size)
        count_by_block = np.bincount(block, None if counts is None else counts.to_numpy(), self.size)
        totals = np.stack([sum_by_block, count_by_block]).astype(np.float64)
        with np.errstate(invalid="ignore", divide="ignore"):
            total_sum, total_count = totals.sum(axis=1)
            value = float(total_sum / total_count)
            if np.count_nonzero(count_by_block) < 2:  # One image shows nothing of how images vary.
                return Estimate.unknown(value)
            # This is `totals @ weights.T`. At this size, BLAS would spend its time waiting for its threads.
            drawn_sums, drawn_counts = np.einsum("kb,rb->kr", totals, self.weights)
            return Estimate(value, drawn_sums / drawn_counts)
