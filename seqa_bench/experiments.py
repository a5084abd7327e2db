"""One training run, measured for the papers' tables. Test scores are only recorded: the last weights always count."""

import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from medbiasx_trainer.classifier.prediction import answer_rows
from medbiasx_trainer.loop.building import build_trainer
from medbiasx_trainer.presets import preset_arguments
from seqa_bench.models import Options
from seqa_bench.predictions import predict
from seqa_bench.training import Recipe, train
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
    "consistency_histogram",
    *AGREEMENT_FIGURES,
)


def measure(source: Corpus, tests: Sequence[Corpus], preset: str = "default", **settings: Any) -> dict[str, Any]:
    """Train our classifier on `source`, and return its scores on each test corpus, by that one's name.

    They are those of the rule that training chose. `by_prior` has every trained head's, and `shuffled` the chosen
    head's with the wrong images.
    """
    with tempfile.TemporaryDirectory() as folder:
        trainer = build_trainer(source, *preset_arguments(preset, output_dir=folder, disable_tqdm=True, **settings))
        start = time.perf_counter()
        trainer.train()
        seconds = time.perf_counter() - start

    def figures(corpus: Corpus, prior: str) -> dict[str, Any]:
        trainer.model.use_prior(prior)
        rows = corpus.split("test")
        answers = answer_rows(trainer.model, trainer.processing_class, rows, corpus.image_digests)
        return _figures(rows.with_columns(prediction=pl.Series(answers)), "exact")

    results, chosen = {}, trainer.rule.prior
    for corpus in tests:
        result = figures(corpus, chosen) | {"prior": chosen, "rule": str(trainer.rule), "seconds": seconds}
        if not corpus.rows["variant"].max():
            result["by_prior"] = {prior: figures(corpus, prior) for prior in trainer.trained_priors}
            result["shuffled"] = figures(with_images(corpus, "test", "shuffled"), chosen)
        results[corpus.about.name] = result
    return results


def measure_generative(
    source: Corpus, tests: Sequence[Corpus], model: str, seed: int, method: str | None = None, **settings: Any
) -> dict[str, Any]:
    """Fine-tune a model on `source`, unless it has no `method`, and return its `lenient` scores on each test corpus.

    `exact` has that scorer's, and `shuffled` the scores with the wrong images.
    """
    options, results = Options(tiles=settings.get("tiles", True)), {}
    with tempfile.TemporaryDirectory() as folder:
        if method is not None:
            tuned = Path(folder, "model")
            train(source, tuned, Recipe(method, seed=seed, settings=settings, model=model))
            model = str(tuned)
        for corpus in tests:
            rows = predict(model, corpus, options=options)
            result = _figures(rows, "lenient") | {"exact": _figures(rows, "exact")}
            if not corpus.rows["variant"].max():
                result["shuffled"] = _figures(predict(model, corpus, images="shuffled", options=options), "lenient")
            results[corpus.about.name] = result
    return results


def _figures(rows: pl.DataFrame, scorer: str) -> dict[str, Any]:
    scores = summarize(rows, scorer)
    figures = {name: scores.get(name) for name in FIGURES} | {"originals": scores.get("originals", scores)["accuracy"]}
    asks_where = rows.filter(pl.col("question").str.contains(r"(?i)\bwhere\b"), variant=0)
    return figures | {"where": summarize(asks_where, scorer)["accuracy"] if asks_where.height else None}
