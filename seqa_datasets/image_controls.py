"""Datasets with the wrong images, to test whether a model looks at them."""

import io
from dataclasses import replace

import numpy as np
import polars as pl
from PIL import Image

from seqa_core.errors import SeqaError, unknown
from seqa_core.rows import image_lists, image_paths, rename_images
from seqa_datasets.corpus import Corpus
from seqa_datasets.sources.embedded import ImageStore

MODES = ("original", "shuffled", "blank")
BLANK_SIZE = (224, 224)


def with_images(corpus: Corpus, split: str, mode: str, rows: pl.DataFrame | None = None) -> Corpus:
    """One split, with each of its images kept (`original`), black (`blank`) or another of the split's (`shuffled`).

    Args:
        corpus: The whole dataset.
        split: The split to take.
        mode: One of `MODES`.
        rows: Some of that split's rows, to take in place of all. They get the images that they would get in the
            whole split, so even a sample from one image can be shuffled.

    Returns:
        A dataset of those rows alone, in their order. `image_id` still names the image that the row is about.

    Example:
        `with_images(corpus, "test", "shuffled", corpus.split("test").head(20))`
    """
    if mode not in MODES:
        raise unknown("image mode", mode, MODES)
    whole_split = corpus.split(split)
    if rows is None:
        rows = whole_split
    if mode == "blank":
        rows = rename_images(rows, dict.fromkeys(image_paths(rows), _blank_image()))
    elif mode == "shuffled":
        rows = _shuffled(rows, image_paths(whole_split), corpus.image_digests)
    return replace(corpus, rows=rows.with_columns(split=pl.lit(split)))


def _blank_image() -> str:
    buffer = io.BytesIO()
    Image.new("RGB", BLANK_SIZE).save(buffer, "PNG")
    return ImageStore().add(buffer.getvalue())


def _shuffled(rows: pl.DataFrame, pool: list[str], digests: dict[str, str]) -> pl.DataFrame:
    """The rows with other images from the `pool`.

    The images are put in a ring, in a fixed random order. Each is replaced by the nearest one before it that is not
    among its row's own.
    """
    path_of = {digests[path]: path for path in pool}
    ring = np.random.default_rng(0).permutation(sorted(path_of)).tolist()
    place_of = {content: place for place, content in enumerate(ring)}

    def stand_ins(paths: list[str]) -> list[str]:
        own = {digests[path] for path in paths}
        if len(own) == len(ring):
            raise SeqaError("The split has only one image, or only one row's images, so there is nothing to shuffle.")
        chosen = []
        for path in paths:
            place = place_of[digests[path]]
            while ring[place] in own:
                place -= 1
            chosen.append(path_of[ring[place]])
        return chosen

    shown = rows.select(image_lists(rows).alias("shown"))
    distinct = shown.unique()
    new = pl.Series([stand_ins(paths) for paths in distinct["shown"].to_list()], dtype=pl.List(pl.String))
    new = shown.join(distinct.with_columns(new=new), on="shown", maintain_order="left")["new"]
    rows = rows.with_columns(image=new.list.first())
    if "more_images" in rows.columns:
        rows = rows.with_columns(more_images=pl.when(pl.col("more_images").is_not_null()).then(new.list.slice(1)))
    return rows
