"""Our own classifier as one model among others."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from medbiasx_trainer.classifier.assembly import saved_model
from medbiasx_trainer.classifier.prediction import answer_rows
from seqa_bench.models.interface import Model
from seqa_bench.models.options import Options
from seqa_bench.models.saved import SavedModel
from seqa_core.cache import file_digest
from seqa_core.devices import processes
from seqa_core.example import Example


class Classifier(Model):
    """It has no `version`: with its images' features cached, it answers faster than a store could."""

    takes_several_images = False
    is_trained_by_seqa = True
    batch_size = 20_000
    reads_options = ("prior",)

    def __init__(self, saved: SavedModel, options: Options) -> None:
        self.name = saved.name
        self.network: Any
        self.network, self.processor = saved_model(saved.source)
        if options.prior is not None:
            self.network.use_prior(options.prior)
        self.rule = self.network.rule

    def answer(self, examples: Sequence[Example]) -> list[str]:
        rows = pl.DataFrame(
            {
                "image": [example.images[0] for example in examples],
                "question": [example.question for example in examples],
            }
        )
        if any(example.options for example in examples):
            rows = rows.with_columns(options=pl.Series([list(e.options) for e in examples], dtype=pl.List(pl.String)))
        digests = {path: file_digest(Path(path)) for path in rows["image"].unique()}
        return answer_rows(self.network.to(processes().device), self.processor, rows, digests)

    def release(self) -> None:
        self.network.cpu()
