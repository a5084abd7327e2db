"""Which probes run on which model."""

from collections.abc import Sequence

import polars as pl

from seqa_bench.evaluation.questions import Questions
from seqa_bench.models import Model
from seqa_bench.predictions import answered
from seqa_bench.probes import PROBES, Probe, ProbeLike, find_probes
from seqa_bench.probes.reword import Reword
from seqa_core.notes import log

Replies = dict[Probe | None, pl.DataFrame]
"""A model's predictions for each probe. Those for the dataset's own rows, rewrites included, are under `None`."""


class Plan:
    """The probes to run. One that the user names runs on every model; a default one only where it is worth its cost."""

    def __init__(self, given: Sequence[ProbeLike] | None = None) -> None:
        given = ["default"] if given is None else given
        named = find_probes([each for each in given if each != "default"])
        self.named = {probe.name for probe in named}
        self.probes = find_probes([*PROBES.names, *named]) if "default" in given else named
        self.rewords = any(isinstance(probe, Reword) for probe in self.probes)

    def ask(self, model: Model, questions: Questions) -> Replies:
        tables: Replies = {None: questions.rows if self.rewords else questions.originals}
        for probe in self.probes:
            if probe.name in self.named or probe.runs_by_default(model):
                variants = probe.variants(questions)
                if variants.is_empty() and probe.name in self.named:
                    log.info(f"The probe {probe.name} applies to none of these questions.")
                elif variants.height and not isinstance(probe, Reword):
                    tables[probe] = _labelled(variants, probe)
        replies: Replies = {}
        # All variants go together, so that an image is encoded once whichever probe shows it.
        for attempt, is_repeat in enumerate((False, True)):
            now = {probe: table for probe, table in tables.items() if bool(probe and probe.is_noise_floor) == is_repeat}
            replies.update(zip(now, answered(model, list(now.values()), attempt), strict=True))
        return replies


def _labelled(variants: pl.DataFrame, probe: Probe) -> pl.DataFrame:
    """Variants as the rows of a file of their own. One that is alone keeps its original's id."""
    number = pl.int_range(1, pl.len() + 1).over("original")
    is_alone = pl.len().over("original") == 1
    ids = pl.when(is_alone).then("id").otherwise(pl.format("{}#{}-{}", "id", pl.lit(probe.name), number))
    return variants.with_columns(id=ids, probe=pl.lit(probe.name))
