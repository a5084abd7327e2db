"""The main job: build, augment, train, predict, score and report, skipping what is already done."""

from pathlib import Path
from typing import Any

from seqa_bench.predictions import predict, read_predictions
from seqa_bench.report import write_report
from seqa_bench.training import Recipe, train
from seqa_core.cache import digest, file_digest
from seqa_core.notes import log
from seqa_core.writes import check_writable, folder_lock, read_manifest, write_json, write_manifest
from seqa_datasets import Corpus, augment, write_folder
from seqa_metrics.summary import summarize


def run(corpus: Corpus, out: Path, recipe: Recipe, paraphraser: str = "bank", count: int = 10) -> dict[str, Any]:
    """Leave `dataset/`, `model/`, `predictions.jsonl`, `scores.json` and `report.html` in `out`; return the scores.

    A stage is done if its inputs are those of the last time, and its output is still as it left it.
    """
    for split in ("train", "test"):
        corpus.split(split)
    check_writable(out, "run")
    if not corpus.rows["variant"].max():
        corpus = augment(corpus, paraphraser, count)
    dataset, model, predictions = out / "dataset", out / "model", out / "predictions.jsonl"
    stages = (
        ("dataset", dataset, corpus.fingerprint, lambda: write_folder(corpus, dataset)),
        ("model", model, recipe.key(corpus), lambda: train(corpus, model, recipe)),
        ("predictions", predictions, "test", lambda: predict(model, corpus, "test", predictions)),
    )
    with folder_lock(out):
        done = read_manifest(out, "run").get("stages", {})
        write_manifest(out, "run", {"stages": done})
        inputs = ""
        for name, output, settings, work in stages:
            inputs = digest(inputs, settings)
            if done.get(name) == digest(inputs, _content(output)):
                log.info(f"Skipping the {name}: {output} is up to date.")
                continue
            log.info(f"Making the {name}.")
            for outdated in ("scores.json", "report.html"):
                (out / outdated).unlink(missing_ok=True)
            work()
            done[name] = digest(inputs, _content(output))
            write_manifest(out, "run", {"stages": done})
        scores = summarize(read_predictions(predictions))
        scores |= {"dataset": corpus.about.name, "synthetic": corpus.about.synthetic, "method": recipe.method}
        write_json(out / "scores.json", scores)
        write_report(scores, out / "report.html")
    return scores


def _content(output: Path) -> list[str | None]:
    """Hashes of the files that a stage wrote."""
    paths = [output]
    if output.is_dir():
        paths = [output / name for name in read_manifest(output, output.name).get("files", ())]
    return [file_digest(path) if path.is_file() else None for path in paths]
