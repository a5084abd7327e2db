"""After SURE-VQA: the same question with the wrong image, which must cost accuracy."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import polars as pl

from seqa_bench.probes.probe import Probe
from seqa_core.errors import SeqaError
from seqa_core.notes import log
from seqa_metrics.intervals import Estimate, Resampler

if TYPE_CHECKING:
    from seqa_bench.evaluation.questions import Questions


class Shuffled(Probe):
    """Another image of the split. Its figure is the gain in accuracy from the right one."""

    order = 200
    figure = "gain"
    tests_image = True
    stand_in = "another image"

    @property
    def label(self) -> str:
        return f"Gain over {self.name}"

    @property
    def failure(self) -> str:
        return f"gives the same right answer with {self.stand_in}"

    def variants(self, questions: "Questions") -> pl.DataFrame:
        from seqa_datasets.image_controls import with_images

        originals = questions.originals.with_row_index("original")
        try:
            return with_images(questions.corpus, questions.split, self.name, originals).rows.drop("split")
        except SeqaError as too_few_images:
            log.info(str(too_few_images))
            return originals.clear()

    def fails(self) -> pl.Expr:
        """A right answer that did not need the right image."""
        return (pl.col("original_credit") == 1) & (pl.col("credit") == 1)

    def measure(self, pairs: pl.DataFrame, resampler: Resampler) -> dict[str, Estimate]:
        with_right_image = resampler.share(pairs["block"], pairs["original_credit"])
        with_wrong_image = resampler.share(pairs["block"], pairs["credit"])
        return {"gain": with_right_image - with_wrong_image, "accuracy": with_wrong_image}

    def describe(self, figures: Mapping[str, Any]) -> str:
        return f"Against {self.stand_in}, the right one is worth {100 * figures['gain']:.1f} points."


class Blank(Shuffled):
    """A black image. It may upset a model that does not otherwise look, so it shows less than `Shuffled` does."""

    order = 210
    tests_image = False
    stand_in = "a black image"
