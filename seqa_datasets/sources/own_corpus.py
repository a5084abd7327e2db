"""Turns the rows of a user's own tables into a dataset, with ids and splits."""

import re
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from seqa_core.cache import file_digest
from seqa_core.errors import SeqaError, unknown
from seqa_core.notes import log
from seqa_core.tables import column_name
from seqa_datasets.corpus import About, Corpus

SPLIT_NAMES = {"train": "train|training", "validation": "val|valid|validate|validation|dev", "test": "test|testing"}
HELD_OUT_SHARES = {"test": 0.2, "validation": 0.1}


def own_corpus(name: str, rows: pl.DataFrame, *, keep: Sequence[str] = (), credit: str | None = None) -> Corpus:
    """Make a dataset of the rows that were read from a user's tables. `credit` names a source on the Hub."""
    for column in keep:
        if column_name(column) not in rows.columns:
            raise unknown("column", column, rows.columns)
    content = rows["image"].replace_strict({path: file_digest(Path(path)) for path in rows["image"].unique()})
    notes: tuple[str, ...] = ()
    if "split" in rows.columns:
        rows = rows.with_columns(pl.col("split").replace_strict(_split_spellings(name, rows["split"])))
    else:
        rows, notes = rows.with_columns(split=_split_by_image(content)), ("Split 70 / 10 / 20 by image content.",)
        log.info(f"{name} names no splits. {notes[0]}")
    if "image_id" not in rows.columns:
        rows = rows.with_columns(image_id=content)  # A file's name or path may identify a patient.
    if "id" not in rows.columns:
        rows = rows.with_columns(id=pl.format("{}-{}", "split", pl.int_range(pl.len()).over("split")))
    elif rows["id"].is_duplicated().any() and not rows.select("split", "id").is_duplicated().any():
        rows = rows.with_columns(
            pl.format("{}-{}", "split", c).alias(c) for c in ("id", "group_id") if c in rows.columns
        )
    if "question_type" in rows.columns and "origin" not in rows.columns:
        rows = rows.rename(
            {"question_type": "source_question_type" if "content_type" in rows.columns else "content_type"}
        )
    about = About(name, "A visual question answering dataset.", credit or "No source was stated.", "unknown", notes)
    return Corpus.from_splits(about, {str(split): part for (split,), part in rows.group_by("split")})


def split_named(text: str) -> str | None:
    words = re.split(r"[\W_]+", text.lower())
    found = [split for split, names in SPLIT_NAMES.items() if any(re.fullmatch(f"({names})(set)?", w) for w in words)]
    return found[0] if len(found) == 1 else None


def _split_spellings(name: str, column: pl.Series) -> dict[str, str | None]:
    spellings = {value: split_named(value or "") for value in column.unique(maintain_order=True)}
    for value in (value for value, split in spellings.items() if not split):
        raise SeqaError(f"{name} has a split called {value or ''!r}. Each row's must be train, validation or test.")
    return spellings


def _split_by_image(content: pl.Series) -> pl.Series:
    """Hashes are as good as random, so their order is a shuffle that does not depend on the rows' order."""
    images = content.unique().sort().to_list()
    names = [split for split, share in HELD_OUT_SHARES.items() for _ in range(int(share * len(images) + 0.6))]
    return content.replace_strict(dict(zip(images, names, strict=False)), default="train", return_dtype=pl.String)
