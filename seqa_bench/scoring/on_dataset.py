"""Puts a file's predictions on the rows of their dataset."""

from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from seqa_bench.scoring.evidence import OPTION_KEY
from seqa_bench.scoring.joining import NoMatch, match_rows
from seqa_bench.scoring.languages import in_other_languages
from seqa_bench.scoring.layouts import ABOUT_THE_RUN
from seqa_core.columns import NAMES
from seqa_core.errors import SeqaError
from seqa_core.questions import standard_table

if TYPE_CHECKING:
    from seqa_datasets import Corpus


def on_dataset(file: pl.DataFrame, corpus: "Corpus", split: str, path: Path, notes: list[str]) -> pl.DataFrame:
    """The split's rows, each with its prediction. Of a sample, only the groups that it drew."""
    from seqa_datasets import shareable

    corpus = shareable(corpus)
    rows = corpus.split(split)
    if "options" in file.columns and "options" not in rows.columns:
        rows = _with_options_read(rows, corpus.about.name)
    namings = corpus.namings(rows)
    is_foreign = in_other_languages(file, namings[0][1])
    if is_foreign.any():
        notes.append(f"{is_foreign.sum():,} rows in another language than the dataset's were set aside.")
        file = file.filter(~is_foreign)
    try:
        places, way = match_rows(file, namings)
    except NoMatch as problem:
        raise SeqaError(
            f"{path} cannot be matched to {corpus.local_name}: {problem}. Check --data, --split and --column."
        ) from None
    if way != "id":
        notes.append(f"Rows were matched to the dataset by {way}, not by id.")

    # For each of the dataset's rows, the index of the file's row that answers it, or null.
    sources = pl.repeat(None, rows.height, dtype=pl.Int64, eager=True)
    sources = sources.scatter(places, pl.int_range(file.height, eager=True))
    taken = [name for name in ("prediction", *ABOUT_THE_RUN, "options") if name in file.columns]
    placed = file.select(pl.col(taken).gather(sources))
    table = rows.with_columns(placed.drop("options", strict=False))
    if "options" in file.columns and "options" in rows.columns:
        # A reply's letter refers to the order that the model saw.
        table = table.with_columns(options=pl.coalesce(_in_their_order(rows["options"], placed["options"]), "options"))
    if "sample" in file.columns:
        drawn = rows["group_id"].gather(places).unique()
        table = table.filter(pl.col("group_id").is_in(drawn.implode())).with_columns(sample=True)
        notes.append(
            f"It is a sample of {len(drawn):,} of {rows['group_id'].n_unique():,} groups, and is scored as one."
        )
    return table


def _with_options_read(rows: pl.DataFrame, name: str) -> pl.DataFrame:
    """A dataset folder of format 1 has the options in its questions, where the file's were taken out."""
    texts = rows.select("question", "answer", "answer_type")
    return rows.with_columns(standard_table(texts, NAMES, {}, name).table)


def _in_their_order(ours: pl.Series, theirs: pl.Series) -> pl.Series:
    """Each row's options as the dataset spells them, in the order of the file, which has the same ones."""
    ranks = theirs.list.eval(OPTION_KEY.rank("ordinal") - 1)
    return ours.list.eval(pl.element().sort_by(OPTION_KEY)).list.gather(ranks, null_on_oob=True)
