"""Finds images that are one picture, saved again in another format, quality or size.

Small thumbnails pick a few likely partners for each image. Each such pair is then compared in detail, where the
greatest difference in any one place decides: two slices of one scan agree on the whole, but not everywhere.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from pathlib import Path

import numpy as np
from PIL import Image

from seqa_core.images import grey_square, is_jpeg, open_image
from seqa_core.threads import in_threads
from seqa_datasets.linking import clusters

THUMBNAIL_SIDE = 16
LIKELY_CORRELATION = 0.9
PARTNERS = 3
"""An image is compared in detail with this many of another split's, if their thumbnails correlate as much as that."""
BLOCK_ROWS = 512
"""How many thumbnails are compared with all others at once, which bounds the memory."""

DETAIL_SIDE = 64
FEWEST_PATCHES, MOST_PATCHES = 6, 32
"""How many patches lie along each side of the grid on which two images are compared."""
SAME_SIZE_PATCH, RESIZED_PATCH = 3, 7
"""The least side of a patch in pixels: coding blurs a little, and resizing more."""
FLAT_CONTRAST = 2.0
"""Below this deviation, in grey levels, an image has no features by which to recognise it."""
MOST_DIFFERENCE = 0.2
"""The most that two copies differ in any one patch, as a share of the images' own deviation."""
GRAIN_SIDE = 256
"""An image's grain is its noise, which is taken from a square of this side at its centre."""
GRAIN_LEVELS = 3
"""A step between neighbouring pixels counts as no more than this many grey levels."""
CACHED_GRAINS = 256
MOST_GRAIN_DIFFERENCE = 1.1
"""The most that two copies' grains differ, as a multiple of the grain itself.

Smoothing all grain away gives 1, and unrelated noise gives up to 1.4.
"""


@dataclass(frozen=True)
class _Sketch:
    """What is kept of an image: a small grey square, its full size, and whether it is a JPEG."""

    detail: np.ndarray
    size: tuple[int, int]
    is_lossy: bool


def find_copies(paths: Mapping[str, str], splits: Sequence[Sequence[str]]) -> dict[str, str]:
    """Match images with their copies in other splits.

    Args:
        paths: Each image's path, by its name.
        splits: The names of each split's images.

    Returns:
        For each image that has a copy, a name that it shares with all its copies.

    Example:
        `find_copies({"a": "a.png", "b": "a-small.jpg"}, [["a"], ["b"]])`
    """
    if len(splits) < 2:
        return {}
    sketches = dict(zip(paths, in_threads(_sketch, paths.values(), "Comparing images"), strict=True))
    splits = [[name for name in names if sketches[name].detail.std() >= FLAT_CONTRAST] for names in splits]
    splits = [names for names in splits if names]
    thumbnails = [np.stack([_thumbnail(sketches[name]) for name in names]) for names in splits]
    likely: set[tuple[str, str]] = set()
    for earlier, later in combinations(range(len(splits)), 2):
        for row, column in _likely_pairs(thumbnails[later], thumbnails[earlier]):
            likely.add((splits[later][row], splits[earlier][column]))
    grain = lru_cache(maxsize=CACHED_GRAINS)(lambda name: _grain(paths[name]))

    def are_copies(first: str, second: str) -> bool:
        one, other = sketches[first], sketches[second]
        if first == second or _difference(one, other) > MOST_DIFFERENCE:
            return False
        if one.size != other.size or one.is_lossy or other.is_lossy:
            return True
        return _share_their_grain(grain(first), grain(second))

    return clusters(pair for pair in sorted(likely) if are_copies(*pair))


def _sketch(path: str) -> _Sketch:
    detail, size = grey_square(Path(path), DETAIL_SIDE)
    return _Sketch(np.asarray(detail), size, is_lossy=is_jpeg(Path(path)))


def _thumbnail(sketch: _Sketch) -> np.ndarray:
    """With mean 0 and length 1, so that the product of two is their correlation."""
    values = _shrunk(sketch, THUMBNAIL_SIDE).ravel()
    values = values - values.mean()
    return values / (np.linalg.norm(values) or 1)


def _likely_pairs(rows: np.ndarray, columns: np.ndarray) -> Iterator[tuple[int, int]]:
    for start in range(0, len(rows), BLOCK_ROWS):
        correlations = rows[start : start + BLOCK_ROWS] @ columns.T
        places = np.arange(len(correlations))
        for _ in range(PARTNERS):
            best = correlations.argmax(axis=1)
            for row in np.flatnonzero(correlations[places, best] >= LIKELY_CORRELATION):
                yield start + int(row), int(best[row])
            correlations[places, best] = 0


def _difference(one: _Sketch, other: _Sketch) -> float:
    """The greatest difference in any patch, as a share of the deviation. Small images are compared more coarsely."""
    patch = SAME_SIZE_PATCH if one.size == other.size else RESIZED_PATCH
    side = int(np.clip(min(*one.size, *other.size) // patch, FEWEST_PATCHES, MOST_PATCHES))
    first, second = _shrunk(one, side), _shrunk(other, side)
    return float(np.abs(first - second).max() / (min(first.std(), second.std()) or 1))


def _shrunk(sketch: _Sketch, side: int) -> np.ndarray:
    return np.asarray(Image.fromarray(sketch.detail).convert("F").resize((side, side), Image.Resampling.BICUBIC))


def _grain(path: str) -> np.ndarray:
    """The differences between neighbouring pixels at the image's centre, capped so that edges do not drown noise."""
    values = np.asarray(open_image(path).convert("L"), dtype=np.int16)
    top, left = (max(0, (side - GRAIN_SIDE) // 2) for side in values.shape)
    centre = values[top : top + GRAIN_SIDE, left : left + GRAIN_SIDE]
    return np.diff(centre, axis=1).clip(-GRAIN_LEVELS, GRAIN_LEVELS)


def _share_their_grain(one: np.ndarray, other: np.ndarray) -> bool:
    """Two exposures of a still scene differ only in their noise, whereas a copy keeps its noise or smooths it."""
    return bool(np.abs(one - other).sum() <= MOST_GRAIN_DIFFERENCE * max(np.abs(one).sum(), np.abs(other).sum()))
