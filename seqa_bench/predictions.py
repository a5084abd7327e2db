"""Asks a model about a split, and writes the predictions file: the rows without `image`, plus `prediction`."""

import glob
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import orjson
import polars as pl

from seqa_bench.predictors import Model, Options, Predictor, predictor
from seqa_bench.scoring.layouts import FORMAT_VERSION
from seqa_bench.scoring.results import score_table
from seqa_core.cache import digest
from seqa_core.errors import SeqaError
from seqa_core.notes import progress
from seqa_core.writes import check_parent, replacing_file
from seqa_datasets import Corpus
from seqa_datasets.image_controls import with_images

DEFAULTS = Options()


def predict(
    model: Model,
    corpus: Corpus,
    split: str = "test",
    out: Path | None = None,
    images: str = "original",
    groups: int | None = None,
    options: Options = DEFAULTS,
) -> pl.DataFrame:
    """The split's rows with each one's `prediction`, or those of `groups` whole groups.

    With `out`, answers stream to a file beside it, from which a killed job goes on. Processes share the work.
    """
    corpus = with_images(sample(corpus, split, groups), split, images)
    rows = corpus.split(split)
    if out:
        _check_output(out)
    from accelerate.utils import gather_object

    from medbiasx_trainer.loop.processes import own_share, processes

    asker, state = predictor(model, options), processes()
    chunks = _chunks(rows.select("image", "question"), asker.chunk_rows)
    journal = _Journal(out if asker.key else None, state.process_index)
    mine = [
        (chunk["row"], journal.answers(asker, chunk, corpus)) for chunk in progress(own_share(chunks), "Predicting")
    ]
    places, answers = zip(*gather_object(mine), strict=True)
    replies = pl.Series([answer for chunk in answers for answer in chunk], dtype=pl.String)
    rows = rows.with_columns(prediction=replies.gather(pl.concat(places).arg_sort()))
    if out and state.is_main_process:
        with replacing_file(out) as draft:
            rows.drop("image").with_columns(format_version=FORMAT_VERSION).write_ndjson(draft)
        journal.remove()
    return rows


def evaluate(
    model: Model, corpus: Corpus, split: str = "test", scorer: str = "exact", **options: Any
) -> dict[str, Any]:
    """`predict` and score. `model` may be a function from a list of images and one of questions to their answers."""
    return score_table(predict(model, corpus, split, **options), scorer, corpus, []).scores


def sample(corpus: Corpus, split: str, groups: int | None) -> Corpus:
    """The first groups, with the images in a fixed random order: few images are needed, and no group is cut."""
    if groups is None:
        return corpus
    rows = corpus.split(split).with_columns(split=pl.lit(split))
    order = {image: digest(image) for image in rows["image_id"].unique()}
    shuffled = rows.sort(pl.col("image_id").replace_strict(order), maintain_order=True)
    first = shuffled["group_id"].unique(maintain_order=True).head(groups)
    return replace(corpus, rows=rows.filter(pl.col("group_id").is_in(first.implode())))


def _check_output(out: Path) -> None:
    """Fail before the work is done, and never replace a file that is not predictions of ours."""
    if out.suffix.lower() not in (".jsonl", ".json", ".ndjson") or out.is_dir():
        raise SeqaError(f"Predictions are JSON Lines: give --out a file name that ends in .jsonl, not {out}.")
    if out.exists():
        with out.open("rb") as file:
            if (line := file.readline()) and b'"format_version"' not in line:
                raise SeqaError(f"{out} exists, and is not a predictions file that seqa wrote. Choose another name.")
    check_parent(out)
    out.parent.mkdir(parents=True, exist_ok=True)


def _chunks(rows: pl.DataFrame, size: int) -> list[pl.DataFrame]:
    rows = rows.with_row_index("row").sort(pl.col("row").min().over("image"), "row").with_row_index("chunk")
    return rows.with_columns(pl.col("chunk").min().over("image") // size).partition_by("chunk")


class _Journal:
    """Finished chunks, a line each, in one file for each process. A line is keyed by all that shaped its answers."""

    def __init__(self, out: Path | None, process: int) -> None:
        self.path = out and out.with_name(f"{out.name}.partial-{process}")
        self.done: dict[str, list[str | None]] = {}
        for line in (line for path in self._files() for line in path.read_bytes().splitlines()):
            with suppress(ValueError, TypeError):  # A kill may cut the last line short.
                key, answers, checksum = orjson.loads(line)
                self.done |= {key: answers} if checksum == digest(key, answers) else {}

    def answers(self, asker: Predictor, chunk: pl.DataFrame, corpus: Corpus) -> Sequence[str | None]:
        key = digest(asker.key, [corpus.image_digests[path] for path in chunk["image"]], chunk["question"].to_list())
        if key in self.done:
            return self.done[key]
        answers = asker.answer(chunk, corpus.image_digests)
        if self.path:
            with self.path.open("ab") as file:
                file.write(b"\n" + orjson.dumps([key, answers, digest(key, answers)]))
        return answers

    def remove(self) -> None:
        for path in self._files():
            path.unlink(missing_ok=True)

    def _files(self) -> list[Path]:
        return list(self.path.parent.glob(f"{glob.escape(self.path.stem)}.partial-[0-9]*")) if self.path else []
