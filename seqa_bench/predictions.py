"""A model's replies as a table, and the predictions file: the rows without their images, plus each reply."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from seqa_bench.evaluation.questions import Questions
from seqa_bench.examples import examples_of
from seqa_bench.models import Model, ModelLike, Options, load_models
from seqa_bench.models.asking import ask, is_main_process
from seqa_bench.scoring.layouts import FORMAT_VERSION
from seqa_bench.scoring.results import score_table
from seqa_core.errors import SeqaError
from seqa_core.notes import log
from seqa_core.writes import check_parent, replacing_file
from seqa_datasets import Corpus, shareable
from seqa_datasets.image_controls import with_images
from seqa_metrics.summary import Scored


def predict(
    model: ModelLike,
    corpus: Corpus,
    split: str = "test",
    out: Path | None = None,
    images: str = "original",
    groups: int | None = None,
    options: Options | None = None,
) -> pl.DataFrame:
    """Ask one model about every row of a split. Run again after a kill, it goes on where it stopped.

    Args:
        model: Anything that `seqa_bench.models.load_models` takes.
        corpus: The dataset.
        split: The split to answer.
        out: A JSON Lines file to write.
        images: `original`; or `shuffled` or `blank`, to see if the model looks.
        groups: Answer only a fixed random sample of this many whole groups.
        options: How the model is loaded and asked.

    Returns:
        The rows, each with its `prediction` and that reply's `status`.

    Example:
        `predict("runs/model", seqa_datasets.read("demo"), out=Path("predictions.jsonl"))`
    """
    if out:
        _check_output(Path(out))
    corpus = shareable(corpus)
    rows = with_images(corpus, split, images, Questions(corpus, split, groups).rows).split(split)
    if images != "original":
        rows = rows.with_columns(probe=pl.lit(images))
    (loaded,) = load_models([model], options or Options())
    (rows,) = answered(loaded, [rows])
    if is_main_process():
        if loaded.rule:
            log.info(f"The model answers by the rule {loaded.rule}.")
        for status, count in rows["status"].value_counts().filter(pl.col("status") != "ok").rows():
            log.info(f"{count:,} of {rows.height:,} replies have the status '{status}'.")
        if out:
            write_predictions(rows, Path(out))
    return rows


def evaluate(
    model: ModelLike, corpus: Corpus, split: str = "test", scorer: str = "auto", **options: Any
) -> dict[str, Any]:
    """`predict`, and return the figures that `seqa score --json` prints. `evaluate_models` adds the probes.

    Example:
        `evaluate(lambda images, questions: ["yes"] * len(questions), seqa_datasets.read("demo"))["accuracy"]`
    """
    return score_table(predict(model, corpus, split, **options), scorer, corpus, []).scores


def answered(model: Model, tables: Sequence[pl.DataFrame], attempt: int = 0) -> list[pl.DataFrame]:
    """Each table with the model's replies. The model gets the examples of all the tables at once."""
    replies = ask(model, [example for table in tables for example in examples_of(table)], attempt)
    columns = pl.DataFrame(replies, {"prediction": pl.String, "status": pl.String}, orient="row")
    columns = columns.with_columns(pl.col("prediction").replace("", None), model=pl.lit(model.name))
    if model.rule:
        columns = columns.with_columns(rule=pl.lit(model.rule))
    results, start = [], 0
    for table in tables:
        results.append(table.with_columns(columns.slice(start, table.height)))
        start += table.height
    return results


def write_predictions(rows: pl.DataFrame, path: Path) -> None:
    if "probe" not in rows.columns:
        is_original = pl.col("variant") == 0
        rows = rows.with_columns(probe=pl.when(is_original).then(pl.lit("original")).otherwise(pl.lit("reword")))
    rows = rows.with_columns(Scored(rows).rows["reading"], format_version=FORMAT_VERSION)
    with replacing_file(path) as draft:
        rows.drop("image", "more_images", strict=False).write_ndjson(draft)


def is_predictions_file(path: Path) -> bool:
    """Whether we wrote this file, or it is empty: either may be replaced."""
    with path.open("rb") as file:
        first_line = file.readline()
    return not first_line or b'"format_version"' in first_line


def _check_output(out: Path) -> None:
    """Fail before the work is done, and never replace a file that is not predictions of ours."""
    if out.suffix.lower() not in (".jsonl", ".json", ".ndjson") or out.is_dir():
        raise SeqaError(f"Predictions are JSON Lines: give --out a file name that ends in .jsonl, not {out}.")
    if out.exists() and not is_predictions_file(out):
        raise SeqaError(f"{out} exists, and is not a predictions file that seqa wrote. Choose another name.")
    check_parent(out)
