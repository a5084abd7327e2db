"""The splits of a user's own data: as their table names them, or else made here."""

import re

import polars as pl

from seqa_core.errors import SeqaError
from seqa_core.notes import log
from seqa_core.rows import image_lists
from seqa_datasets.linking import units

SPLIT_NAMES = {"train": "train|training", "validation": "val|valid|validate|validation|dev", "test": "test|testing"}
HELD_OUT_SHARES = {"test": 0.2, "validation": 0.1}
ROUNDING = 0.6
"""Added before rounding down, so that two units are enough for a test split, and four for all three."""


def split_named(text: str) -> str | None:
    """The split that a cell or a file's name stands for, if it is exactly one.

    >>> split_named("my_valset"), split_named("train_test")
    ('validation', None)
    """
    words = re.split(r"[\W_]+", text.lower())
    found = [
        split for split, names in SPLIT_NAMES.items() if any(re.fullmatch(f"({names})(set)?", word) for word in words)
    ]
    return found[0] if len(found) == 1 else None


def given_splits(name: str, rows: pl.DataFrame) -> pl.Series:
    """The `split` column in our spelling."""
    spellings = {value: split_named(value or "") for value in rows["split"].unique(maintain_order=True)}
    unknown = [value or "" for value, split in spellings.items() if not split]
    if unknown:
        raise SeqaError(f"{name} has a split called {unknown[0]!r}. Each row's must be train, validation or test.")
    return rows["split"].replace_strict(spellings)


def automatic_splits(name: str, rows: pl.DataFrame) -> pl.Series:
    """Splits that share no image, patient or group. `rows` come from `with_clean_images`."""
    rows = rows.with_columns(unit=units(rows, rows.select(image_lists(rows)).to_series()))
    # Hashes are as good as random, so their order is a shuffle that depends on neither the rows' order nor an id.
    order = rows.group_by("unit").agg(hash=pl.col("_file_contents").list.min().min()).sort("hash", "unit")["unit"]
    if len(order) == 1 and rows["image"].n_unique() > 1:
        log.warning(
            f"All rows of {name} are linked by a patient, an image or a group, so all are in train. "
            "If they show several patients, add a column `patient` or `split`."
        )
    splits = []
    for split, share in HELD_OUT_SHARES.items():
        splits += [split] * int(share * len(order) + ROUNDING)
    held_out = dict(zip(order, splits, strict=False))
    return rows["unit"].replace_strict(held_out, default="train", return_dtype=pl.String)
