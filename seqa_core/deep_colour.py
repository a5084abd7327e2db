"""PNG and TIFF files with 16 bits in each colour channel, for which PIL has no mode."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from seqa_core.contrast import scaled_colour

_TOP_BYTE_OF_12_BITS = 15
"""An alpha channel that stays below this is not transparency: it has the depth of the colours."""


def is_deep_colour(image: Image.Image) -> bool:
    """Whether a file that is open but not yet loaded has 16 bits a channel, of which PIL would keep the top 8."""
    tiles = getattr(image, "tile", ())
    is_png_or_tiff = image.format in ("PNG", "TIFF")
    return is_png_or_tiff and image.mode in ("RGB", "RGBA") and any(";16" in _raw_mode(tile) for tile in tiles)


def read_deep_colour(image: Image.Image, path: Path) -> Image.Image:
    """The image in 8 bits. PIL gives the upper bytes, and decoding again in the other byte order gives the lower."""
    with Image.open(path) as second:
        second.seek(image.tell())
        has_grey_and_alpha = _raw_mode(second.tile[0]).startswith("LA")
        second.tile = [_with_bytes_swapped(tile) for tile in second.tile]
        low = np.asarray(ImageOps.exif_transpose(second))
    high = np.asarray(ImageOps.exif_transpose(image))
    low_colour = low[..., 1:2] if has_grey_and_alpha else low[..., :3]
    result = Image.fromarray(scaled_colour(high[..., :3].astype(np.uint16) * 256 + low_colour))
    if image.mode == "RGBA" and high[..., 3].max() > _TOP_BYTE_OF_12_BITS:
        result.putalpha(Image.fromarray(high[..., 3]))
    return result


def _raw_mode(tile: Any) -> str:
    return tile.args if isinstance(tile.args, str) else tile.args[0]


def _with_bytes_swapped(tile: Any) -> Any:
    mode = _raw_mode(tile)
    # Grey with alpha has no swapped form. Read as plain RGBA, its second byte is the one that we want.
    if mode == "LA;16B":
        swapped = "RGBA"
    elif mode.endswith("B"):  # Big-endian becomes little-endian.
        swapped = mode[:-1] + "L"
    else:
        swapped = mode[:-1] + "B"
    return tile._replace(args=swapped if isinstance(tile.args, str) else (swapped, *tile.args[1:]))
