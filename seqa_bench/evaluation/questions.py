"""The questions that models are tested on."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from seqa_core.cache import digest
from seqa_core.errors import SeqaError
from seqa_datasets import Corpus
from seqa_metrics.normalization import normalize_answers


@dataclass(frozen=True)
class Questions:
    """A split of a dataset, or a sample of `groups` whole groups from it."""

    corpus: Corpus
    split: str = "test"
    groups: int | None = None

    @cached_property
    def rows(self) -> pl.DataFrame:
        """The originals and their rewrites. A sample is drawn at random, and is the same every time."""
        rows = _only_true_groups(self.corpus.split(self.split))
        if self.groups is None or self.groups >= rows["group_id"].n_unique():
            return rows
        if self.groups < 1:
            raise SeqaError(f"A sample needs at least one group, not {self.groups}.")
        chosen = sorted(rows["group_id"].unique(), key=digest)[: self.groups]
        return rows.filter(pl.col("group_id").is_in(chosen)).with_columns(sample=True)

    @cached_property
    def originals(self) -> pl.DataFrame:
        return self.rows.filter(variant=0)


def _only_true_groups(rows: pl.DataFrame) -> pl.DataFrame:
    """Rows of one group that have different answers are not rewordings, so each becomes an original of its own."""
    truths = rows.select("group_id", truth=normalize_answers(rows["answer"]))
    is_mixed = truths.select(pl.col("truth").n_unique().over("group_id") > 1).to_series()
    return rows.with_columns(
        group_id=pl.when(is_mixed).then("id").otherwise("group_id"),
        variant=pl.when(is_mixed).then(0).otherwise("variant").cast(pl.Int32),
    )
