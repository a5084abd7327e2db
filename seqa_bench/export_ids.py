"""Integer ids for tools that need them."""

import hashlib

import polars as pl


def export_ids(dataset: str, ids: pl.Series) -> pl.Series:
    """A stable hash of dataset and id. It has 15 digits: too large for a row number, and exact in a spreadsheet."""
    hashes = (hashlib.sha256(f"{dataset}\0{id}".encode()).digest() for id in ids)
    return pl.Series("id", [10**14 + int.from_bytes(value[:8]) % (9 * 10**14) for value in hashes], pl.Int64)
