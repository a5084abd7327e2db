"""Every figure for one table of predictions, with its interval."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import polars as pl

from seqa_metrics.accuracy import ACCURACY_ROWS
from seqa_metrics.consistency import GROUP_ACCURACY, consensus_curve, level_summary, tally_groups
from seqa_metrics.grading import YES_OR_NO
from seqa_metrics.intervals import Estimate, Resampler, differences
from seqa_metrics.pairs import estimate_pair_accuracy
from seqa_metrics.rewrites import DISTANCES, IS_ORIGINAL, distance_summary, rewrites_of
from seqa_metrics.scorers import Judge, choose_scorer, grade

BREAKDOWNS = ("question_type", "modality", "organ")
MAX_BREAKDOWN_VALUES = 30
AGREEMENT_SHARES = {
    "all_correct": pl.col("correct") == pl.col("size"),
    "consistently_wrong": (pl.col("level") == pl.col("size")) & (pl.col("correct") == 0),
    "inconsistent": pl.col("level") < pl.col("size"),
}
AGREEMENT_FIGURES = (*AGREEMENT_SHARES, "consistency_level")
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


def resolve_scorer(scorer: str, tables: Iterable[pl.DataFrame], judge: "Judge | None" = None) -> str:
    """One scorer for several tables of predictions: `auto` is `lenient` if any of them replies in sentences.

    With a `judge`, `auto` is `judge`.

    >>> resolve_scorer("auto", [pl.DataFrame({"prediction": ["It is the liver."], "answer": ["liver"]})])
    'lenient'
    """
    return choose_scorer(scorer, map(_inputs, tables), judge)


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
            A prediction that is null, or commits to nothing, is wrong and agrees with no other.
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
        self.scorer = resolve_scorer(scorer, [table], judge)
        self.unit, units = resampling_units(table)
        self.resampler = resampler or Resampler(units)
        labels = [table[name] for name in (*BREAKDOWNS, "variant", "origin") if name in table.columns]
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
        cells = _cells(self.rows, pl.when(truth.is_in(YES_OR_NO)).then(truth))
        yes, no = (self._share(cells.filter(part=word)) for word in YES_OR_NO)
        estimates = self._accuracies(cells)
        estimates["balanced_yes_no"] = yes.halfway_to(no)
        estimates["pair_accuracy"] = estimate_pair_accuracy(self.rows, self.resampler)
        if self.groups is not None:
            estimates["tar_sc"] = self.resampler.share(*self.groups.select("block", GROUP_ACCURACY))
            reworded = self.groups.filter("is_reworded")
            for name, holds in AGREEMENT_SHARES.items():
                estimates[name] = self.resampler.share(*reworded.select("block", holds))
            estimates["consistency_level"] = self.resampler.mean(reworded["block"], reworded["level"])
        return estimates

    def summary(self) -> dict[str, Any]:
        """Every figure, as `seqa score --json` prints them."""
        result: dict[str, Any] = {
            "rows": self.rows.height,
            "groups": None if self.groups is None else self.groups.height,
            "missing": self.rows["reading"].null_count(),
            "unanswered": (self.rows["reading"] == "").sum(),
            "scorer": self.scorer,
            "resampled": self.unit,
            **dict.fromkeys(("tar_sc", *AGREEMENT_FIGURES)),
            **figures(self.estimates),
        }
        breakdowns = {name: self._breakdown(self.rows, pl.col(name)) for name in BREAKDOWNS if name in self.rows}
        if self.groups is not None and self.groups["is_reworded"].any():
            result["consensus"] = consensus_curve(self.groups)
            result["consistency_histogram"] = level_summary(self.groups.filter("is_reworded"))["consistency_histogram"]
            if "variant" in self.rows.columns:
                part = pl.when(IS_ORIGINAL).then(pl.lit("originals")).otherwise(pl.lit("rewrites"))
                result |= self._breakdown(self.rows, part)
                rewrites = rewrites_of(self.rows)
                breakdowns |= self._rewrite_breakdowns(rewrites)
                if "distance" in breakdowns:
                    result["rewrite_distance"] = distance_summary(rewrites)
        result["breakdowns"] = breakdowns
        if self.judge is not None:
            result["judge"] = self._judge_summary(self.judge)
        return result

    def difference(self, other: "Scored") -> dict[str, Any]:
        """These figures minus those of the same rows under the same resampler."""
        return figures(differences(self.estimates, other.estimates))

    def reordered(self, places: pl.Series, resampler: Resampler) -> "Scored":
        """The rows at these places under another resampler, without grading them again."""
        other = object.__new__(Scored)  # `__init__` would grade them, and a copy would keep the cached figures.
        other.scorer, other.judge, other.unit, other.resampler = self.scorer, self.judge, self.unit, resampler
        other.table, other.rows = self.table[places], self.rows[places].with_columns(resampler.blocks)
        return other

    def _share(self, cells: pl.DataFrame, column: str = "credit") -> Estimate:
        return self.resampler.share(cells["block"], cells[column], cells["len"])

    def _accuracies(self, cells: pl.DataFrame) -> dict[str, Estimate]:
        return {name: self._share(cells.filter(where)) for name, where in ACCURACY_ROWS.items()}

    def _breakdown(self, rows: pl.DataFrame, part: pl.Expr, *shares: str) -> dict[str, Any]:
        """The accuracies, and the mean of each column in `shares`, for the commonest values of `part`."""
        cells = _cells(rows, part, *shares).drop_nulls("part")
        sizes = cells.group_by("part").agg(pl.col("len").sum()).sort("len", "part", descending=[True, False])
        breakdown = {}
        for value, size in sizes.head(MAX_BREAKDOWN_VALUES).iter_rows():
            own = cells.filter(part=value)
            estimates = self._accuracies(own) | {name: self._share(own, name) for name in shares}
            breakdown[value] = {"rows": size, **figures(estimates)}
        return breakdown

    def _rewrite_breakdowns(self, rewrites: pl.DataFrame) -> dict[str, Any]:
        breakdowns = {}
        if "origin" in rewrites.columns and rewrites.height:
            breakdowns["origin"] = self._breakdown(rewrites, pl.col("origin"), "changed")
        if "distance" in rewrites.columns and rewrites.height:
            bands = self._breakdown(rewrites, pl.col("distance"), "changed")
            breakdowns["distance"] = {band: bands[band] for band in DISTANCES if band in bands}
        return breakdowns

    def _judge_summary(self, judge: Judge) -> dict[str, Any]:
        """The judge sees only rows that the rules left uncredited, so each one that it credits is a disagreement."""
        from seqa_metrics.judge import as_endpoint

        question = pl.col("questions") if "questions" in self.rows.columns else pl.lit("")
        referred = self.rows.with_columns(question=question).filter("is_referred")
        cases = referred.select("question", reference="references", reply="predictions", judge="verdict")
        cases = cases.unique(maintain_order=True)
        return {
            "model": as_endpoint(judge).name,
            "judged": cases["judge"].count(),
            "unjudged": cases["judge"].null_count(),
            "disagreements": cases.filter("judge").with_columns(rules=False).to_dicts(),
        }


def _cells(rows: pl.DataFrame, part: pl.Expr, *more: str) -> pl.DataFrame:
    """Credit summed by block, answer type and `part`: all that an accuracy needs, in far fewer rows."""
    return rows.group_by("block", "answer_types", part=part).agg(pl.col("credit", *more).sum(), pl.len())


def _inputs(table: pl.DataFrame) -> pl.DataFrame:
    """A table's columns under the names of the metrics' arguments."""
    inputs = table.select(**{name: column for name, column in _INPUTS.items() if column in table.columns})
    return inputs.with_columns(pl.col("predictions").cast(pl.String))


def figures(estimates: dict[str, Estimate]) -> dict[str, Any]:
    """Each estimate's value under its name, and their `intervals`."""
    points = {name: estimate.point for name, estimate in estimates.items()}
    return points | {"intervals": {name: estimate.interval for name, estimate in estimates.items()}}


def summarize(table: pl.DataFrame, scorer: str = "auto", judge: "Judge | None" = None) -> dict[str, Any]:
    """All figures for a table of predictions, as `seqa score --json` prints them."""
    return Scored(table, scorer, judge=judge).summary()
