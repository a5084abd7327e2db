"""Finds the rows that must stay in one split, because they share an image, a patient or a group."""

from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

import polars as pl

T = TypeVar("T", bound=Hashable)


def clusters(links: Iterable[Sequence[T]]) -> dict[T, T]:
    """Map each item to the representative of its cluster: all items that are linked to it, directly or through others.

    >>> found = clusters([("a", "b"), ("c",), ("b", "d")])
    >>> found["a"] == found["d"] != found["c"]
    True
    """
    parents: dict[T, T] = {}

    def root(item: T) -> T:
        while parents.setdefault(item, item) != item:
            parents[item] = parents[parents[item]]  # Shortens the way for the next search.
            item = parents[item]
        return item

    for items in links:
        for item in items:
            parents[root(item)] = root(items[0])
    return {item: root(item) for item in list(parents)}


def units(rows: pl.DataFrame, images: pl.Series) -> pl.Series:
    """A name for each row's unit: the least of its images' names, so it does not depend on the rows' order.

    `images` has a list of names for each row. Rows that share one, a `patient` or a `group_id` are one unit.
    """
    links = [[name] for name in images.list.first().unique()]
    links += images.filter(images.list.len() > 1).unique().to_list()
    rows = rows.with_columns(_first_image=images.list.first())
    for name in ("patient", "group_id"):
        if name in rows.columns:
            known = rows.filter(pl.col(name).fill_null("") != "")
            shared = known.group_by(name).agg(pl.col("_first_image").unique())["_first_image"]
            links += shared.filter(shared.list.len() > 1).to_list()
    found = pl.DataFrame(list(clusters(links).items()), schema=["image", "cluster"], orient="row")
    found = found.with_columns(unit=pl.col("image").min().over("cluster"))
    return rows["_first_image"].replace_strict(found["image"], found["unit"]).alias("unit")
