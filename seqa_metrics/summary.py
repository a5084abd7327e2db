"""Every figure for one table of predictions, with its interval."""

from functools import cached_property
from typing import Any

import polars as pl

from seqa_metrics.accuracy import ACCURACY_ROWS
from seqa_metrics.consistency import consensus_curve, level_summary, tally_groups
from seqa_metrics.intervals import Estimate, Resampler
from seqa_metrics.normalization import normalize_answers
from seqa_metrics.scorers import credit

BREAKDOWNS = ("question_type", "modality", "organ")
MAX_BREAKDOWN_VALUES = 30
GROUP_FIGURES = {
    "tar_sc": pl.col("credit") / pl.col("size"),
    "all_correct": pl.col("correct") == pl.col("size"),
    "consistently_wrong": (pl.col("level") == pl.col("size")) & (pl.col("correct") == 0),
    "inconsistent": pl.col("level") < pl.col("size"),
    "consistency_level": pl.col("level"),
}
_INPUTS = {"references": "answer", "answer_types": "answer_type", "questions": "question", "group_ids": "group_id"}


class Scored:
    """Rows with `prediction`, `answer` and `answer_type`, and any other columns of the shared schema.

    A null prediction is a missing one: it is wrong, and agrees with no other.
    """

    def __init__(self, table: pl.DataFrame, scorer: str = "exact", resampler: Resampler | None = None) -> None:
        self.table, self.scorer = table, scorer
        units = [name for name in ("image_id", "group_id") if name in table.columns and not table[name].has_nulls()]
        self.unit = units[0].removesuffix("_id") if units else "row"
        self.resampler = resampler or Resampler(table[units[0]] if units else pl.int_range(table.height, eager=True))
        rows = table.select(
            *(name for name in (*BREAKDOWNS, "variant") if name in table.columns),
            predictions=pl.col("prediction").fill_null(""),
            **{name: column for name, column in _INPUTS.items() if column in table.columns},
        )
        self.rows = rows.with_columns(
            credit(rows, scorer), self.resampler.blocks, truth=normalize_answers(rows["references"])
        )

    @cached_property
    def groups(self) -> pl.DataFrame | None:
        """One row for each group. Replies that are both right agree, however they are worded."""
        if "group_ids" not in self.rows.columns:
            return None
        vote = pl.when(pl.col("credit") == 1).then("truth").otherwise(normalize_answers(self.table["prediction"]))
        return tally_groups(self.rows.with_columns(vote=vote), pl.col("block").first())

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        """The headline figures."""
        truth = pl.col("truth")
        cells = self._cells(pl.when(truth.is_in(["yes", "no"])).then(truth))
        yes, no = (self._mean(cells.filter(part=word)) for word in ("yes", "no"))
        estimates = self._accuracies(cells) | {"balanced_yes_no": yes.halfway_to(no)}
        if self.groups is not None:
            # One phrasing cannot agree or disagree with anything.
            reworded = self.groups.filter(pl.col("size") > 1)
            for name, value in GROUP_FIGURES.items():
                groups = self.groups if name == "tar_sc" else reworded
                estimates[name] = self.resampler.mean(*groups.select("block", value.cast(pl.Float64)))
        return estimates

    def summary(self) -> dict[str, Any]:
        result: dict[str, Any] = {
            "rows": self.rows.height,
            "groups": None if self.groups is None else self.groups.height,
            "missing": self.table["prediction"].null_count(),
            "scorer": self.scorer,
            "resampled": self.unit,
            **dict.fromkeys(GROUP_FIGURES),
            **figures(self.estimates),
        }
        if self.groups is not None and (reworded := self.groups.filter(pl.col("size") > 1)).height:
            result["consensus"] = consensus_curve(self.groups)
            result["consistency_histogram"] = level_summary(reworded)["consistency_histogram"]
            if "variant" in self.rows.columns:
                original = pl.col("variant").cast(pl.String) == "0"
                result |= self._breakdown(pl.when(original).then(pl.lit("originals")).otherwise(pl.lit("rewrites")))
        result["breakdowns"] = {name: self._breakdown(pl.col(name)) for name in BREAKDOWNS if name in self.rows.columns}
        if self.scorer != "recall" and self._replies_are_sentences():
            other = "lenient" if self.scorer == "exact" else "exact"
            result[other] = figures(Scored(self.table, other, self.resampler).estimates)
        return result

    def difference(self, other: "Scored") -> dict[str, Any]:
        """These figures minus those of the same rows under the same resampler."""
        return figures(
            {name: self.estimates[name] - value for name, value in other.estimates.items() if name in self.estimates}
        )

    def _cells(self, part: pl.Expr) -> pl.DataFrame:
        """Credit summed by block, answer type and `part`: all that an accuracy needs, in far fewer rows."""
        return self.rows.group_by("block", "answer_types", part=part).agg(pl.col("credit").sum(), pl.len())

    def _mean(self, cells: pl.DataFrame) -> Estimate:
        return self.resampler.mean(cells["block"], cells["credit"], cells["len"])

    def _accuracies(self, cells: pl.DataFrame) -> dict[str, Estimate]:
        return {name: self._mean(cells.filter(where)) for name, where in ACCURACY_ROWS.items()}

    def _breakdown(self, part: pl.Expr) -> dict[str, Any]:
        cells = self._cells(part).drop_nulls("part")
        sizes = cells.group_by("part").agg(pl.col("len").sum()).sort("len", "part", descending=[True, False])
        return {
            value: {"rows": size, **figures(self._accuracies(cells.filter(part=value)))}
            for value, size in sizes.head(MAX_BREAKDOWN_VALUES).iter_rows()
        }

    def _replies_are_sentences(self) -> bool:
        """Whether one reply in twenty has four words or a full stop, and is no row's answer."""
        counts = self.rows["predictions"].value_counts()
        known = self.rows["references"].unique().str.to_lowercase().implode()
        reply = pl.col("predictions")
        sentences = counts.filter(
            reply.str.contains(r"(\S+\s+){3}\S|\w\W* .*[.!]$") & ~reply.str.to_lowercase().is_in(known)
        )
        return sentences["count"].sum() >= self.rows.height / 20


def figures(estimates: dict[str, Estimate]) -> dict[str, Any]:
    points = {name: estimate.point for name, estimate in estimates.items()}
    return points | {"intervals": {name: estimate.interval for name, estimate in estimates.items()}}


def summarize(table: pl.DataFrame, scorer: str = "exact") -> dict[str, Any]:
    """All figures for a table of predictions, as `seqa score --json` prints them."""
    return Scored(table, scorer).summary()
