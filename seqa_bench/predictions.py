"""The predictions file: JSON Lines with a dataset's columns, without `image`, plus `prediction`."""

from pathlib import Path

import polars as pl

from seqa_bench.scoring.layouts import FORMAT_VERSION
from seqa_core.errors import SeqaError
from seqa_core.writes import replacing_file
from seqa_datasets import Corpus
from seqa_datasets.image_controls import with_images


def predict(model: Path, corpus: Corpus, split: str, out: Path, images: str = "original") -> None:
    """Write a saved model's answer to every row of a split."""
    corpus = with_images(corpus, split, images)
    rows = corpus.split(split)
    if not (model / "config.json").is_file():
        raise SeqaError(f"{model} is not a model folder. Give the folder that `seqa train` wrote.")
    from medbiasx_trainer.assembly import saved_model
    from medbiasx_trainer.prediction import answer_rows

    with replacing_file(out) as draft:
        answers = answer_rows(*saved_model(model), rows, corpus.image_digests)
        rows.drop("image").with_columns(prediction=pl.Series(answers), format_version=FORMAT_VERSION).write_ndjson(
            draft
        )
