"""Pseudonyms for patients.

A pseudonym is a hash of the patient's pictures, and the record number plays no part in it. So trying record numbers
cannot reverse it, there is no secret to keep or lose, and every machine gives the same one.
"""

import re

import polars as pl

from seqa_core.cache import digest

PLACEHOLDERS = re.compile(r"|anon|anonymous|anonymi[sz]ed|unknown|removed|none|null|nan|n/?a|[-?]+")
PSEUDONYM_DIGITS = 16


def patient_key(text: str | None) -> str | None:
    """An id as it is compared, or None if it names nobody. Spreadsheets drop leading zeros, and add `.0`.

    >>> patient_key(" 00123 "), patient_key("123.0"), patient_key("Anonymous")
    ('123', '123', None)
    """
    key = " ".join((text or "").casefold().split())
    if PLACEHOLDERS.fullmatch(key):
        return None
    if re.fullmatch(r"\d+(\.0)?", key):
        return key.removesuffix(".0").lstrip("0") or "0"
    return key


def pseudonyms(rows: pl.DataFrame) -> pl.Series:
    """Each row's pseudonym.

    The patient is the one in the row's `patient`, or else the one that its image file names in `_file_patient`. A row
    with neither gets null. `image_id` must already be a hash of the pixels.
    """
    keys = rows["_file_patient"]
    if "patient" in rows.columns:
        given = rows["patient"].cast(pl.String)
        spellings = {text: patient_key(text) for text in given.drop_nulls().unique()}
        keys = given.replace(spellings).fill_null(keys)
    known = rows.select("image_id", key=keys).drop_nulls("key")
    patients = known.group_by("key", maintain_order=True).agg(pl.col("image_id").unique().sort().str.join(" "))
    # Two ids with the very same pictures still get a pseudonym each.
    patients = patients.with_columns(twin=pl.int_range(pl.len()).over("image_id"))
    names = {key: f"patient-{digest(images, twin)[:PSEUDONYM_DIGITS]}" for key, images, twin in patients.iter_rows()}
    return keys.replace(names).alias("patient")
