"""The main job: build, augment, train, predict, score and report, skipping what is already done."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from seqa_bench.predictions import predict
from seqa_bench.report import write_report
from seqa_bench.scoring import Result, score_files
from seqa_bench.training import Recipe, train
from seqa_core.cache import digest, file_digest
from seqa_core.notes import log
from seqa_core.writes import check_writable, folder_lock, read_manifest, write_json, write_manifest
from seqa_datasets import Corpus, augment, write_folder
from seqa_datasets.audit import blind_predictions
from seqa_datasets.paraphrase import Paraphraser
from seqa_metrics.summary import Scored, figures


def run(
    corpus: Corpus, out: Path, recipe: Recipe, paraphraser: str | Paraphraser = "bank", count: int = 10
) -> dict[str, Any]:
    """Leave `dataset/`, `model/`, `predictions.jsonl`, `scores.json` and `report.html` in `out`; return the scores."""
    for split in ("train", "test"):
        corpus.split(split)
    check_writable(out, "run")
    if corpus.rows["origin"].is_in(["original", "human"]).all():
        corpus = augment(corpus, paraphraser, count)
    originals = replace(corpus, rows=corpus.rows.filter(variant=0))
    modes = ["shuffled", "blank"] if corpus.split("test")["image"].n_unique() > 1 else ["blank"]
    controls = {mode: out / f"predictions-{mode}.jsonl" for mode in modes}
    dataset, model, predictions = out / "dataset", out / "model", out / "predictions.jsonl"
    with folder_lock(out):
        _stage(dataset, corpus.fingerprint, partial(write_folder, corpus, dataset))
        trained = _stage(model, recipe.key(corpus), partial(train, corpus, model, recipe))
        _stage(predictions, trained, partial(predict, model, corpus, "test", predictions))
        for mode, path in controls.items():
            _stage(path, trained, partial(predict, model, originals, "test", path, mode))
        (result,) = score_files([predictions], corpus)
        result.scores.update(
            method=recipe.method, model_key=recipe.key(corpus), blind=_blind_scores(result, originals, controls)
        )
        write_json(out / "scores.json", result.scores)
        write_report([result], out / "report.html", corpus)
    return result.scores


def _stage(output: Path, inputs: str, work: Callable[[], object]) -> str:
    """Do a stage, unless its inputs are those of the last time and its output is as it left it. Returns its key."""
    out = output.parent
    done = read_manifest(out, "run").get("stages", {})
    if done.get(output.name) == digest(inputs, _content(output)):
        log.info(f"Skipping {output}: it is up to date.")
        return done[output.name]
    log.info(f"Making {output}.")
    write_manifest(out, "run", {"stages": done})
    for outdated in (out / "scores.json", out / "report.html", output):
        if outdated.is_file():
            outdated.unlink()
    work()
    done[output.name] = digest(inputs, _content(output))
    write_manifest(out, "run", {"stages": done})
    return done[output.name]


def _content(output: Path) -> list[str | None]:
    """Hashes of the files that a stage wrote."""
    paths = [output]
    if output.is_dir():
        paths = [output / name for name in read_manifest(output, output.name).get("files", ())]
    return [file_digest(path) if path.is_file() else None for path in paths]


def _blind_scores(result: Result, originals: Corpus, controls: dict[str, Path]) -> dict[str, Any]:
    """Scores without the right image, and the model's gain over each. A lookup needs the original wording."""
    model = Scored(result.scored.table.filter(pl.col("variant") == 0))
    answers = {mode: score_files([path], originals)[0].scored.table["prediction"] for mode, path in controls.items()}
    answers |= blind_predictions(originals.split("train"), model.table)
    blind = {
        name: Scored(model.table.with_columns(prediction=column), resampler=model.resampler)
        for name, column in answers.items()
    }
    return {name: figures(scored.estimates) | {"gain": model.difference(scored)} for name, scored in blind.items()}
