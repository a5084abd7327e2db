"""Datasets with the wrong images, to test whether a model looks at them."""

import io
from dataclasses import replace

import numpy as np
import polars as pl
from PIL import Image

from seqa_core.errors import SeqaError, unknown
from seqa_datasets.corpus import Corpus
from seqa_datasets.sources.embedded import ImageStore

MODES = ("original", "shuffled", "blank")


def with_images(corpus: Corpus, split: str, mode: str) -> Corpus:
    """One split, with its own images, a black image, or another of the split's images in place of each."""
    if mode not in MODES:
        raise unknown("image mode", mode, MODES)
    rows = corpus.split(split).with_columns(split=pl.lit(split))
    if mode == "blank":
        buffer = io.BytesIO()
        Image.new("RGB", (224, 224)).save(buffer, "PNG")
        rows = rows.with_columns(image=pl.lit(ImageStore().add(buffer.getvalue())))
    elif mode == "shuffled":
        paths = {corpus.image_digests[path]: path for path in rows["image"].unique()}
        if len(paths) < 2:
            raise SeqaError(f"The {split} split has only one image, so there is nothing to shuffle.")
        # Each image takes its neighbour's place in a random ring, so none stays where it was.
        ring = np.random.default_rng(0).permutation(sorted(paths)).tolist()
        neighbour = {content: paths[ring[place - 1]] for place, content in enumerate(ring)}
        rows = rows.with_columns(pl.col("image").replace_strict(corpus.image_digests).replace_strict(neighbour))
    return replace(corpus, rows=rows)
