"""Divides a split's rows into Parquet row groups. A row group stores each of its images once."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from seqa_core.rows import image_lists, image_paths

MOST_STORED_BYTES = 64 << 20
"""The Hub's viewer fetches all of a group's images to show any of its rows, and refuses to fetch over 300 MB."""
EXPANDED_BYTES = (128 << 20, 1536 << 20)
"""The sizes of group to try. A reader expands a group in memory, with a copy of its image for each row, so the smaller
is tried first. The larger still fits the 2 GiB that a column in Arrow holds."""
MOST_ROWS = 100_000
TOLERATED_GROWTH = 1.1
"""An arrangement is good enough if it stores at most this many times the bytes of the split's distinct images."""
POSITION = "seqa_row"
"""In a split that was sorted by image, the column with each row's place in the dataset's own order, from 0."""


@dataclass
class RowGroup:
    """A run of rows. `stored_bytes` counts each of its images once, and `expanded_bytes` once for each row."""

    start: int
    length: int = 0
    stored_bytes: int = 0
    expanded_bytes: int = 0


def arrange(rows: pl.DataFrame, sizes: Mapping[str, int]) -> tuple[pl.DataFrame, list[RowGroup]]:
    """Choose the order in which a split's rows are stored, and their groups.

    Args:
        rows: One split's rows.
        sizes: The bytes of each image, by path.

    Returns:
        The rows and their groups. If the rows had to be sorted by image, they have the column `POSITION`.

    >>> rows, groups = arrange(pl.DataFrame({"image": ["a", "b", "a"]}), {"a": 10, "b": 5})
    >>> groups
    [RowGroup(start=0, length=3, stored_bytes=15, expanded_bytes=25)]
    """
    distinct_bytes = sum(sizes[path] for path in image_paths(rows))
    tried = []
    for ordered in _orders(rows):
        for expanded_bytes in EXPANDED_BYTES:
            groups = _divide(ordered, sizes, expanded_bytes)
            if stored_bytes(groups) <= TOLERATED_GROWTH * distinct_bytes:
                return ordered, groups
            tried.append((ordered, groups))
    return min(tried, key=lambda arrangement: stored_bytes(arrangement[1]))


def stored_bytes(groups: list[RowGroup]) -> int:
    """The space that the groups' images take in a file."""
    return sum(group.stored_bytes for group in groups)


def _orders(rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """The dataset's own order, and then one with each image's rows together."""
    yield rows
    numbered = rows.with_columns(pl.int_range(pl.len()).alias(POSITION))
    yield numbered.sort(pl.col(POSITION).min().over("image"), POSITION)


def _divide(rows: pl.DataFrame, sizes: Mapping[str, int], most_expanded_bytes: int) -> list[RowGroup]:
    """Fill one group after another. A run of rows that show the same images stays whole if it fits in a group."""
    runs = rows.select(image_lists(rows).list.join("\0").rle()).to_series().struct.unnest()
    group = RowGroup(start=0)
    groups, held = [group], set[str]()
    for rows_left, joined_paths in runs.iter_rows():
        paths = joined_paths.split("\0")
        row_bytes = sum(sizes[path] for path in paths)
        longest_run = max(1, min(MOST_ROWS, most_expanded_bytes // row_bytes))
        while rows_left:
            length = min(rows_left, longest_run)
            new_bytes = sum(sizes[path] for path in set(paths) - held)
            fits = (
                group.stored_bytes + new_bytes <= MOST_STORED_BYTES
                and group.expanded_bytes + length * row_bytes <= most_expanded_bytes
                and group.length + length <= MOST_ROWS
            )
            if group.length and not fits:
                group, held = RowGroup(start=group.start + group.length), set()
                groups.append(group)
                continue
            group.length += length
            group.stored_bytes += new_bytes
            group.expanded_bytes += length * row_bytes
            held.update(paths)
            rows_left -= length
    return groups
