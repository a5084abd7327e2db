"""Pixel values of any depth as 8 bits."""

import numpy as np

OUTLIER_SHARE = 0.001
"""The share of pixels, at each end of the range, that may be faults of the detector. It is at least one pixel."""
FEWEST_PIXELS = 16
"""In an image with fewer pixels than this, none is taken for a fault."""


def stretched(values: np.ndarray) -> np.ndarray:
    """Grey values, with the range that they use spread over 0 to 255. A few far-off ones do not count as used.

    >>> stretched(np.array([1000, 1020, 1060, 1100] * 4 + [65535]))[-5:].tolist()
    [0, 51, 153, 255, 255]
    """
    values = np.nan_to_num(np.asarray(values, dtype=np.float64), posinf=0, neginf=0)
    return scaled(values, *_used_range(values))


def scaled_colour(values: np.ndarray) -> np.ndarray:
    """RGB values, divided by the depth that they use, so that 12 bits stored in 16 keep their hue and brightness.

    >>> scaled_colour(np.array([[[4095, 2048, 0]]])).tolist()
    [[[255, 128, 0]]]
    """
    is_grey = (values == values[..., :1]).all()
    if is_grey:
        return stretched(values[..., 0])
    _, brightest = _used_range(values.max(axis=-1).astype(np.float64))
    bits = max(8, int(brightest).bit_length())
    return scaled(values, 0, 2**bits - 1)


def scaled(values: np.ndarray, black: float, white: float) -> np.ndarray:
    """Values with `black` and below as 0, and `white` and above as 255."""
    levels = (np.asarray(values, dtype=np.float64) - black) * 255 / ((white - black) or 1)
    return levels.clip(0, 255).round().astype(np.uint8)


def _used_range(values: np.ndarray) -> tuple[float, float]:
    """The least and greatest value, leaving out any that lies further from the bulk than the bulk is wide."""
    values = values.ravel()
    if values.size >= FEWEST_PIXELS:
        most_outliers = max(1, int(OUTLIER_SHARE * values.size))
        ends_of_the_bulk = [most_outliers, values.size - 1 - most_outliers]
        low, high = np.partition(values, ends_of_the_bulk)[ends_of_the_bulk]
        bulk_width = high - low
        if bulk_width > 0:
            values = values[(values >= low - bulk_width) & (values <= high + bulk_width)]
    return float(values.min()), float(values.max())
