"""One model's figures, from its graded replies."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import polars as pl

from seqa_bench.probes import Probe
from seqa_bench.probes.reword import Reword
from seqa_bench.scoring import Result
from seqa_metrics.intervals import Estimate, Resampler, differences
from seqa_metrics.summary import Scored, figures, resampling_units

HEADLINE = ("accuracy", "accuracy_open", "accuracy_closed", "balanced_yes_no", "pair_accuracy")


class Probed(NamedTuple):
    """A model's replies under one probe.

    Args:
        probe: The probe.
        table: The rows of its variants, each with its `prediction`.
        pairs: For the same rows in the same order, the table that `Probe.measure` takes.
    """

    probe: Probe
    table: pl.DataFrame
    pairs: pl.DataFrame


@dataclass
class Assessment:
    """One model's graded replies, and the figures that follow from them.

    Args:
        name: The model's name.
        dataset_rows: Its replies to the dataset's own rows: the originals, and any rewrites.
        variants: Its replies to the variants of each other probe.
        blind_rules: For each rule that never sees the image, its answers to the originals.
    """

    name: str
    dataset_rows: Result
    variants: Mapping[Probe, Scored]
    blind_rules: Mapping[str, pl.Series] | None = None

    @cached_property
    def originals(self) -> Scored:
        """The replies to the original questions alone."""
        scored = self.dataset_rows.scored
        places = self._places.filter(pl.col("place") == pl.col("first"))["place"]
        return scored.reordered(places, Resampler(resampling_units(scored.table)[1].gather(places)))

    @cached_property
    def probed(self) -> list[Probed]:
        """Each probe that ran, in the order of the tables. `reword` ran if the dataset's rows have rewrites."""
        scored = self.dataset_rows.scored
        rewrites = self._places.filter(pl.col("place") != pl.col("first"))
        probed = [self._paired(probe, each.table, each.rows) for probe, each in self.variants.items()]
        if rewrites.height:
            table = scored.table[rewrites["place"]].with_columns(rewrites["original"])
            probed.append(self._paired(Reword(), table, scored.rows[rewrites["place"]]))
        return sorted(probed, key=lambda each: each.probe.order)

    @cached_property
    def probe_estimates(self) -> dict[str, dict[str, Estimate]]:
        """Each probe's figures. With `repeat`, `beyond_noise` is how much more often a variant fails than a repeat."""
        resampler = self.originals.resampler
        estimates = {each.probe.name: each.probe.measure(each.pairs, resampler) for each in self.probed}
        noise_floor = next((each for each in self.probed if each.probe.is_noise_floor), None)
        if noise_floor is None:
            return estimates
        for each in self.probed:
            its_estimates = estimates[each.probe.name]
            if each is not noise_floor and "variant_failure_rate" in its_estimates:
                repeats = each.pairs.select("original").join(noise_floor.pairs, on="original")
                by_chance = resampler.share(repeats["block"], repeats["fails"])
                its_estimates["beyond_noise"] = its_estimates["variant_failure_rate"] - by_chance
        return estimates

    @cached_property
    def scores(self) -> dict[str, Any]:
        """Its entry in `scores.json`. The headline figures are those of the original questions."""
        scores = {"name": self.name, "rows": self.originals.rows.height}
        scores |= figures({name: self.originals.estimates[name] for name in HEADLINE})
        scores["probes"] = {
            each.probe.name: {
                "label": each.probe.label,
                "figure": each.probe.figure,
                "probed": each.pairs["original"].n_unique(),
                **figures(self.probe_estimates[each.probe.name]),
            }
            for each in self.probed
        }
        scores["uses_image"] = self._uses_image()
        scores["statuses"] = self._statuses()
        if self.blind_rules:
            scores["blind"] = {name: self._against(answers) for name, answers in self.blind_rules.items()}
        if "rule" in self.dataset_rows.scores:
            scores["rule"] = self.dataset_rows.scores["rule"]
        return scores | {"dataset_rows": self.dataset_rows.scores}

    def difference(self, other: "Assessment") -> dict[str, Any]:
        """These figures minus those of another model on the same questions, with paired intervals."""
        mine, theirs = self.originals.estimates, other.originals.estimates
        probes = {
            probe: figures(differences(estimates, other.probe_estimates[probe]))
            for probe, estimates in self.probe_estimates.items()
            if probe in other.probe_estimates
        }
        return figures({name: mine[name] - theirs[name] for name in HEADLINE}) | {"probes": probes}

    @cached_property
    def _places(self) -> pl.DataFrame:
        """Where each of the dataset's rows finds its original.

        `place` is the row's own index, `first` is the index of its original, and `original` is the index of that
        original among the originals alone. A row outside a group of rewordings is its own original.
        """
        scored = self.dataset_rows.scored
        place = pl.col("place")
        rows = scored.rows.with_row_index("place")
        if scored.groups is None:
            return rows.select(place, first=place, original=place)
        order = pl.col("variant").cast(pl.Int64, strict=False) if "variant" in rows.columns else place
        is_reworded = pl.col("group_ids").is_in(scored.groups.filter("is_reworded")["group_ids"].implode())
        first = pl.when(is_reworded).then(place.sort_by(order, place).first().over("group_ids")).otherwise(place)
        return rows.select(place, first=first).with_columns(original=pl.col("first").rank("dense") - 1)

    def _paired(self, probe: Probe, table: pl.DataFrame, graded: pl.DataFrame) -> Probed:
        originals = self.originals.rows[table["original"]]
        pairs = graded.select("vote", "credit", "reading").with_columns(
            table["original"], originals["block"], original_vote=originals["vote"], original_credit=originals["credit"]
        )
        if "options" in table.columns:
            pairs = pairs.with_columns(table["options"])
        return Probed(probe, table, pairs.with_columns(fails=probe.fails()))

    def _uses_image(self) -> bool | None:
        """Whether the right image clearly adds accuracy, by the first probe that tests it; `None` if none does."""
        for each in self.probed:
            if each.probe.tests_image:
                return is_clear(self.probe_estimates[each.probe.name][each.probe.figure].interval)
        return None

    def _statuses(self) -> dict[str, int]:
        """How many replies were cut off, blocked or refused, over all probes."""
        tables = [self.dataset_rows.scored.table, *(each.table for each in self.variants.values())]
        statuses = [table["status"] for table in tables if "status" in table.columns]
        if not statuses:
            return {}
        counts = pl.concat(statuses).drop_nulls().value_counts().sort("status").rows()
        return {status: count for status, count in counts if status != "ok"}

    def _against(self, answers: pl.Series) -> dict[str, Any]:
        """The figures of a rule that gives these answers, and the model's `gain` over it."""
        originals = self.originals
        rule = Scored(
            originals.table.with_columns(prediction=answers), originals.scorer, originals.resampler, originals.judge
        )
        gains = {name: originals.estimates[name] - rule.estimates[name] for name in HEADLINE}
        return figures({name: rule.estimates[name] for name in HEADLINE}) | {"gain": figures(gains)}


def is_clear(interval: list[float] | None) -> bool:
    """Whether a gain's whole interval lies above zero."""
    return bool(interval and interval[0] > 0)
