"""Images of any common mode, as upright 8-bit RGB."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from seqa_core.errors import SeqaError
from seqa_core.limits import IMAGE_PIXELS

ImageLike = Image.Image | Path | str


def open_image(source: ImageLike) -> Image.Image:
    """Read a path or PIL image as RGB pixels with no metadata, turned as its EXIF data says."""
    if isinstance(source, Image.Image):
        return _as_rgb(source)
    with _opened(Path(source)) as image:
        return _as_rgb(image)


def check_image(path: Path) -> str:
    """Fail unless the whole file decodes. Returns its format, such as `JPEG`."""
    with _opened(path) as image:
        image.draft(None, (1, 1))  # A JPEG is still read to its end, at an eighth of the size.
        image.load()
        return image.format or ""


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as image:
            if image.width * image.height > IMAGE_PIXELS:
                raise Image.DecompressionBombError
            yield image
    except FileNotFoundError:
        raise SeqaError(f"Image {path} is missing. Put it back, or remove the rows that use it.") from None
    except Image.DecompressionBombError:
        raise SeqaError(f"Image {path} has over {IMAGE_PIXELS:,} pixels, which is the limit. Shrink it.") from None
    except (OSError, SyntaxError, ValueError) as error:
        raise SeqaError(f"Image {path} cannot be read ({error}). Replace it with a whole copy.") from None


def _as_rgb(image: Image.Image) -> Image.Image:
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        # PIL would clip 16-bit and float values at 255, so stretch the range that the image uses.
        values = np.nan_to_num(np.asarray(image, dtype=np.float64), posinf=0, neginf=0)
        stretched = (values - values.min()) * 255 / (np.ptp(values) or 1)
        image = Image.fromarray(stretched.round().astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    image = image.convert("RGB")
    image.info = {}  # Whatever saves this image must not pass on a comment or profile that could name a patient.
    return image
