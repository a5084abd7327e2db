"""Which of a user's columns may leave their table."""

from collections.abc import Collection, Mapping, Sequence

import polars as pl

from seqa_core.columns import NAMES
from seqa_core.errors import unknown
from seqa_core.notes import log
from seqa_core.rows import COLUMNS, OPTIONAL_COLUMNS
from seqa_core.tables import column_name

EVERYTHING = "*"
"""In `keep`: the data is public, so its name, ids and columns all stay."""
HARMLESS = ("modality", "organ", "image_organ", "body_part", "content_type", "source_question_type")
_OURS = (*COLUMNS, *OPTIONAL_COLUMNS, "split", "source_row")


def kept_columns(keep: Sequence[str], present: Collection[str]) -> dict[str, str]:
    """For each column in `keep`, its name in the rows as they were read, and its name in the dataset."""
    if EVERYTHING in keep:
        keep = [name for name in present if name not in ("image", "source_row", "source_file")]
    kept = {}
    for asked in keep:
        name = asked if asked in present else column_name(asked)
        if name in present:
            kept[name] = f"source_{name}" if name in ("patient", "image") else name
        elif "patient" in present and name in NAMES["patient"]:
            kept["patient"] = name
        elif ours := next((ours for ours in NAMES if name in NAMES[ours] and ours in present), None):
            kept[ours] = ours
        else:
            raise unknown("column to keep", asked, present)
    return kept


def without_private_columns(rows: pl.DataFrame, kept: Mapping[str, str]) -> pl.DataFrame:
    """Only our own columns, the harmless ones, and those that the user keeps. Says what it leaves out."""
    namesakes = _namesakes(rows)
    not_ours = {name for name in ("origin", "variant") if name in namesakes}
    allowed = {*_OURS, *HARMLESS, "frame", "source_file"} - not_ours
    left_out = [name for name in rows.columns if name not in allowed and name not in kept]
    if left_out:
        log.info(
            f"These columns were left out, as they may identify a patient: {', '.join(left_out)}. "
            "`seqa build --keep COLUMN` carries one along."
        )
    rows = rows.drop(left_out)
    for name, new_name in namesakes.items():
        if name in rows.columns:
            rows = rows.with_columns(pl.col(name).alias(new_name)).drop(name)
    if "patient" in kept:
        rows = rows.with_columns(pl.col("patient").alias(kept["patient"]))
    if "image" in kept:
        rows = rows.with_columns(pl.col("image").str.extract(r"([^/\\]*)$").alias(kept["image"]))
    return rows


def _namesakes(rows: pl.DataFrame) -> dict[str, str]:
    """New names for columns that only share a name with ours: an `origin` may be a hospital, a `variant` a mutation."""
    names = {
        "variant": "source_variant",
        "origin": "source_origin",
        "question_type": "source_question_type" if "content_type" in rows.columns else "content_type",
    }
    if {"group_id", "variant"} <= set(rows.columns):
        del names["variant"]
        originals = rows.filter(pl.col("variant").cast(pl.String) == "0")
        if "origin" in rows.columns and set(originals["origin"]) == {"original"}:  # The table is one of ours.
            return {}
    return names
