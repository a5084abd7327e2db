"""One training run, measured for the papers' tables. Test scores are only recorded: the last weights always count."""

import tempfile
import time
from collections.abc import Sequence
from typing import Any

import polars as pl

from medbiasx_trainer.classifier.prediction import answer_rows
from medbiasx_trainer.loop.building import build_trainer
from medbiasx_trainer.presets import preset_arguments
from seqa_datasets import Corpus
from seqa_datasets.image_controls import with_images
from seqa_metrics.summary import AGREEMENT_FIGURES, summarize

FIGURES = (
    "accuracy",
    "accuracy_open",
    "accuracy_closed",
    "balanced_yes_no",
    "pair_accuracy",
    "tar_sc",
    *AGREEMENT_FIGURES,
)


def measure(train: Corpus, tests: Sequence[Corpus], preset: str = "default", **settings: Any) -> dict[str, Any]:
    """Scores on each test corpus, by its name.

    They are those of the rule that training chose. `by_prior` has every trained head's, and `shuffled` the chosen
    head's with the wrong images.
    """
    with tempfile.TemporaryDirectory() as folder:
        trainer = build_trainer(train, *preset_arguments(preset, output_dir=folder, disable_tqdm=True, **settings))
        start = time.perf_counter()
        trainer.train()
        seconds = time.perf_counter() - start

    def figures(corpus: Corpus, prior: str) -> dict[str, Any]:
        trainer.model.use_prior(prior)
        rows = corpus.split("test")
        answers = answer_rows(trainer.model, trainer.processing_class, rows, corpus.image_digests)
        scores = summarize(rows.with_columns(prediction=pl.Series(answers)), "exact")
        return {name: scores.get(name) for name in (*FIGURES, "consistency_histogram")} | {
            "originals": scores.get("originals", scores)["accuracy"]
        }

    results, chosen = {}, trainer.rule.prior
    for corpus in tests:
        result = figures(corpus, chosen) | {"prior": chosen, "rule": str(trainer.rule), "seconds": seconds}
        if not corpus.rows["variant"].max():
            result["by_prior"] = {prior: figures(corpus, prior) for prior in trainer.trained_priors}
            result["shuffled"] = figures(with_images(corpus, "test", "shuffled"), chosen)
        results[corpus.about.name] = result
    return results
