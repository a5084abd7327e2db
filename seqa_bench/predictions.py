"""The predictions file: JSON Lines with a dataset's columns, without `image`, plus `prediction`."""

from pathlib import Path

import polars as pl

from seqa_core.errors import SeqaError
from seqa_core.tables import read_table
from seqa_core.writes import replacing_file
from seqa_datasets import Corpus

NEEDED = ("id", "group_id", "answer", "answer_type", "prediction")


def predict(model: Path, corpus: Corpus, split: str, out: Path) -> None:
    """Write a saved model's answer to every row of a split."""
    rows = corpus.split(split)
    if not (model / "config.json").is_file():
        raise SeqaError(f"{model} is not a model folder. Give the folder that `seqa train` wrote.")
    from medbiasx_trainer.assembly import saved_model
    from medbiasx_trainer.prediction import answer_rows

    with replacing_file(out) as draft:
        answers = answer_rows(*saved_model(model), rows, corpus.image_digests)
        rows.drop("image").with_columns(prediction=pl.Series(answers), format_version=1).write_ndjson(draft)


def read_predictions(path: Path) -> pl.DataFrame:
    table = read_table(path, NEEDED)
    if missing := [name for name in NEEDED if name not in table.columns]:
        raise SeqaError(f"{path} lacks the columns {', '.join(missing)}. `seqa predict` writes them.")
    return table.with_columns(pl.col("prediction").fill_null(""))
