"""Integer ids for tools that need them."""

import hashlib

import polars as pl

# An id has 15 digits: it is too large to be taken for a row number, and a spreadsheet still keeps it exactly.
SMALLEST_ID = 10**14
ID_COUNT = 10**15 - SMALLEST_ID
HASH_BYTES = 8


def export_ids(dataset: str, ids: pl.Series) -> pl.Series:
    """The numbers that stand for a dataset's rows in an export. They are the same in every release.

    Args:
        dataset: The dataset's name.
        ids: The rows' own ids.

    Returns:
        For each row, a hash of the name and its id.

    >>> export_ids("demo", pl.Series(["test-0"])).to_list()
    [657530824544273]
    """
    numbers = []
    for row_id in ids:
        hashed = hashlib.sha256(f"{dataset}\0{row_id}".encode()).digest()
        numbers.append(SMALLEST_ID + int.from_bytes(hashed[:HASH_BYTES]) % ID_COUNT)
    return pl.Series("id", numbers, pl.Int64)
