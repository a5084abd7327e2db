"""Holds a dataset folder of format 1 to the rule that a user's tables are held to as they are read."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from seqa_core.columns import NAMES, candidates
from seqa_core.notes import log
from seqa_datasets.corpus import Corpus
from seqa_datasets.sources.own_corpus import own_corpus


def shareable(corpus: Corpus, keep: Sequence[str] = ()) -> Corpus:
    """A dataset that is safe to write, send or show. Only a format 1 folder of a user's own data needs any change.

    Args:
        corpus: Any dataset.
        keep: Columns of such a folder to carry along although they may identify.

    Returns:
        The same rows in the same order. Those of such a folder get new ids, pseudonyms and images without metadata,
        and lose the user's other columns. Their `source_row` is their place in the folder's split, from 1.

    Example:
        `shareable(seqa_datasets.read("old-folder"), keep=["site"])`
    """
    if not corpus.about.may_identify:
        return corpus
    log.info("This folder has format 1, which kept ids, columns and metadata. They stay there, and are not passed on.")
    rows = corpus.rows.drop("source_file", strict=False)
    rows = rows.with_columns(source_row=pl.int_range(1, pl.len() + 1).over("split"))
    patient_columns = candidates(rows, NAMES["patient"], {})
    if patient_columns and "patient" not in rows.columns:
        rows = rows.rename({patient_columns[0]: "patient"})
    clean = own_corpus(corpus.about.name, rows, keep=keep)
    about = replace(corpus.about, name=clean.about.name, may_identify=False)
    return replace(clean, about=about, rejections=corpus.rejections)
