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
    """The probes to run.

    Args:
        given: The probes that the user named, which run on every model. `default` among them, or `None` in their
            place, stands for all known probes. Each of those runs only on a model where it is worth its cost.
    """

    def __init__(self, given: Sequence[ProbeLike] | None = None) -> None:
        given = ["default"] if given is None else given
        named = find_probes([each for each in given if each != "default"])
        self.named = {probe.name for probe in named}
        self.probes = find_probes([*PROBES.names, *named]) if "default" in given else named
        self.rewords = any(isinstance(probe, Reword) for probe in self.probes)

    def ask(self, model: Model, questions: Questions) -> Replies:
        """The model's replies to the questions, and to the variants of each probe that runs on it."""
        tables: Replies = {None: questions.rows if self.rewords else questions.originals}
        repeats: Replies = {}
        for probe in self.probes:
            if probe.name not in self.named and not probe.runs_by_default(model):
                continue
            if isinstance(probe, Reword):  # Its variants are among the dataset's own rows.
                applies = questions.rows.height > questions.originals.height
            else:
                variants = probe.variants(questions)
                applies = not variants.is_empty()
                if applies and probe.is_noise_floor:
                    repeats[probe] = _labelled(variants, probe)
                elif applies:
                    tables[probe] = _labelled(variants, probe)
            if not applies and probe.name in self.named:
                log.info(f"The probe {probe.name} applies to none of these questions.")
        # A repeat is a second attempt, so that it does not get the stored reply of the first.
        return _answered(model, tables, attempt=0) | _answered(model, repeats, attempt=1)


def _answered(model: Model, tables: Replies, attempt: int) -> Replies:
    """All tables go to the model together, so that an image is encoded once whichever probe shows it."""
    return dict(zip(tables, answered(model, list(tables.values()), attempt), strict=True))


def _labelled(variants: pl.DataFrame, probe: Probe) -> pl.DataFrame:
    """Variants as the rows of a file of their own. One that is alone keeps its original's id."""
    number = pl.int_range(1, pl.len() + 1).over("original")
    is_alone = pl.len().over("original") == 1
    ids = pl.when(is_alone).then("id").otherwise(pl.format("{}#{}-{}", "id", pl.lit(probe.name), number))
    return variants.with_columns(id=ids, probe=pl.lit(probe.name))
