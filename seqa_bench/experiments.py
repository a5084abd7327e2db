"""One training run, measured for the papers' tables. Test scores are only recorded: the last weights always count."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from medbiasx_trainer.classifier.prediction import answer_rows
from medbiasx_trainer.loop.building import build_trainer
from medbiasx_trainer.loop.checkpoints import SaveEvery
from medbiasx_trainer.presets import preset_arguments
from seqa_bench.models import Options
from seqa_bench.predictions import predict
from seqa_bench.training import CHECKPOINT_SECONDS, Recipe, train
from seqa_core.writes import MANIFEST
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


def measure(
    source: Corpus, tests: Sequence[Corpus], folder: Path, preset: str = "default", **settings: Any
) -> dict[str, Any]:
    """Train our classifier on `source`, and return its scores on each test corpus, by that one's name.

    They are those of the rule that training chose. `by_prior` has every trained head's, and `shuffled` the chosen
    head's with the wrong images. A killed run goes on from its checkpoints in `folder`.
    """
    settings |= {"output_dir": str(folder), "save_total_limit": 2, "disable_tqdm": True}
    trainer = build_trainer(source, *preset_arguments(preset, **settings))
    trainer.add_callback(SaveEvery(CHECKPOINT_SECONDS))
    trainer.train(resume_from_checkpoint=True)

    def figures(corpus: Corpus, prior: str) -> dict[str, Any]:
        trainer.model.use_prior(prior)
        rows = corpus.split("test")
        answers = answer_rows(trainer.model, trainer.processing_class, rows, corpus.image_digests)
        return _figures(rows.with_columns(prediction=pl.Series(answers)), "exact")

    results, chosen = {}, trainer.rule.prior
    for corpus in tests:
        result = figures(corpus, chosen) | {"prior": chosen, "rule": str(trainer.rule)}
        if not corpus.rows["variant"].max():
            result["by_prior"] = {prior: figures(corpus, prior) for prior in trainer.trained_priors}
            result["shuffled"] = figures(with_images(corpus, "test", "shuffled"), chosen)
        results[corpus.about.name] = result
    return results


def measure_generative(
    source: Corpus,
    tests: Sequence[Corpus],
    folder: Path,
    model: str,
    seed: int,
    method: str | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Fine-tune a model on `source`, unless it has no `method`, and return its `lenient` scores on each test corpus.

    `exact` has that scorer's, and `shuffled` the scores with the wrong images. The adapter is saved as `folder`.
    """
    options, results = Options(tiles=settings.get("tiles", True)), {}
    if method is not None:
        if not (folder / MANIFEST).exists():
            train(source, folder, Recipe(method, seed=seed, settings=settings, model=model))
        model = str(folder)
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
