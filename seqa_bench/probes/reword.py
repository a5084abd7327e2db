"""SEQA's test: the same question in other words."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import polars as pl

from seqa_bench.display.table import percent
from seqa_bench.probes.probe import Probe

if TYPE_CHECKING:
    from seqa_bench.evaluation.questions import Questions


class Reword(Probe):
    """Its variants are the dataset's own rewrites."""

    order = 10

    def variants(self, questions: "Questions") -> pl.DataFrame:
        places = questions.originals.with_row_index("original").select("original", "group_id")
        return questions.rows.filter(pl.col("variant") > 0).join(places, on="group_id", maintain_order="left")

    def describe(self, figures: Mapping[str, Any]) -> str:
        share = percent(figures["failure_rate"])
        return f"Across rewordings, it does not keep to one answer for {share} of questions."
