"""Every figure for one table of predictions, with its interval."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import polars as pl

from seqa_metrics.accuracy import ACCURACY_ROWS
from seqa_metrics.consistency import GROUP_ACCURACY, consensus_curve, level_summary, tally_groups
from seqa_metrics.intervals import Estimate, Resampler
from seqa_metrics.pairs import estimate_pair_accuracy
from seqa_metrics.scorers import YES_OR_NO, Judge, choose_scorer, grade

BREAKDOWNS = ("question_type", "modality", "organ")
MAX_BREAKDOWN_VALUES = 30
AGREEMENT_FIGURES = {
    "all_correct": pl.col("correct") == pl.col("size"),
    "consistently_wrong": (pl.col("level") == pl.col("size")) & (pl.col("correct") == 0),
    "inconsistent": pl.col("level") < pl.col("size"),
    "consistency_level": pl.col("level"),
}
UNITS = {"patient": "patient", "image_id": "image", "group_id": "group"}
"""What intervals resample: the first of these columns that every row has."""
_INPUTS = {
    "predictions": "prediction",
    "references": "answer",
    "answer_types": "answer_type",
    "questions": "question",
    "group_ids": "group_id",
    "options": "options",
    "other_answers": "other_answers",
}


def resolve_scorer(scorer: str, tables: Iterable[pl.DataFrame]) -> str:
    """One scorer for several tables of predictions: `auto` is `lenient` if any of them replies in sentences.

    >>> resolve_scorer("auto", [pl.DataFrame({"prediction": ["It is the liver."], "answer": ["liver"]})])
    'lenient'
    """
    return choose_scorer(scorer, map(_inputs, tables))


def resampling_units(table: pl.DataFrame) -> tuple[str, pl.Series]:
    """The name of the largest unit that a table's rows share, and each row's unit."""
    if "patient" in table.columns and "image_id" in table.columns and table["patient"].is_not_null().any():
        # An image whose patient is unknown stands for a patient of its own.
        table = table.with_columns(pl.col("patient").fill_null(pl.format("image {}", "image_id")))
    for column, name in UNITS.items():
        if column in table.columns and not table[column].has_nulls():
            return name, table[column]
    return "row", pl.int_range(table.height, eager=True)


class Scored:
    """A table of predictions, graded.

    Args:
        table: Rows with `prediction`, `answer` and `answer_type`, and any other columns of the shared schema.
            A null prediction is a missing one: it is wrong, and agrees with no other.
        scorer: A scorer's name. The attribute holds the one that `auto` chose.
        resampler: Another table's resamples, for a paired difference.
        judge: The LLM of the `judge` scorer.

    `rows` has each row's `credit`, `reading` and `vote`, in the table's order. Two rows give the same answer when
    their votes are equal and not null.

    >>> table = pl.DataFrame({"prediction": ["**Yes**, it is."], "answer": ["no"], "answer_type": ["closed"]})
    >>> Scored(table).rows.select("credit", "reading").row(0)
    (0.0, 'yes')
    """

    def __init__(
        self,
        table: pl.DataFrame,
        scorer: str = "auto",
        resampler: Resampler | None = None,
        judge: "Judge | None" = None,
    ) -> None:
        self.table, self.judge = table, judge
        self.scorer = resolve_scorer(scorer, [table])
        self.unit, units = resampling_units(table)
        self.resampler = resampler or Resampler(units)
        labels = [table[name] for name in (*BREAKDOWNS, "variant") if name in table.columns]
        self.rows = grade(_inputs(table), self.scorer, judge).with_columns(*labels, self.resampler.blocks)

    @cached_property
    def groups(self) -> pl.DataFrame | None:
        """One row for each group. `is_reworded` marks those with several rows and one reference."""
        if "group_ids" not in self.rows.columns:
            return None
        is_reworded = (pl.len() > 1) & (pl.col("truth").n_unique() == 1)
        return tally_groups(self.rows, pl.col("block").first(), is_reworded.alias("is_reworded"))

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        """The headline figures."""
        truth = pl.col("truth")
        cells = self._cells(pl.when(truth.is_in(YES_OR_NO)).then(truth))
        yes, no = (self._mean(cells.filter(part=word)) for word in YES_OR_NO)
        estimates = self._accuracies(cells)
        estimates["balanced_yes_no"] = yes.halfway_to(no)
        estimates["pair_accuracy"] = estimate_pair_accuracy(self.rows, self.resampler)
        if self.groups is not None:
            estimates["tar_sc"] = self.resampler.mean(*self.groups.select("block", GROUP_ACCURACY))
            reworded = self.groups.filter("is_reworded")
            for name, value in AGREEMENT_FIGURES.items():
                estimates[name] = self.resampler.mean(*reworded.select("block", value.cast(pl.Float64)))
        return estimates

    def summary(self) -> dict[str, Any]:
        result: dict[str, Any] = {
            "rows": self.rows.height,
            "groups": None if self.groups is None else self.groups.height,
            "missing": self.table["prediction"].null_count(),
            "scorer": self.scorer,
            "resampled": self.unit,
            **dict.fromkeys(("tar_sc", *AGREEMENT_FIGURES)),
            **figures(self.estimates),
        }
        if self.groups is not None and (reworded := self.groups.filter("is_reworded")).height:
            result["consensus"] = consensus_curve(self.groups)
            result["consistency_histogram"] = level_summary(reworded)["consistency_histogram"]
            if "variant" in self.rows.columns:
                original = pl.col("variant").cast(pl.String) == "0"
                result |= self._breakdown(pl.when(original).then(pl.lit("originals")).otherwise(pl.lit("rewrites")))
        result["breakdowns"] = {name: self._breakdown(pl.col(name)) for name in BREAKDOWNS if name in self.rows.columns}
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


def _inputs(table: pl.DataFrame) -> pl.DataFrame:
    """A table's columns under the names of the metrics' arguments."""
    inputs = table.select(**{name: column for name, column in _INPUTS.items() if column in table.columns})
    return inputs.with_columns(pl.col("predictions").cast(pl.String))


def figures(estimates: dict[str, Estimate]) -> dict[str, Any]:
    points = {name: estimate.point for name, estimate in estimates.items()}
    return points | {"intervals": {name: estimate.interval for name, estimate in estimates.items()}}


def summarize(table: pl.DataFrame, scorer: str = "auto") -> dict[str, Any]:
    """All figures for a table of predictions, as `seqa score --json` prints them."""
    return Scored(table, scorer).summary()
