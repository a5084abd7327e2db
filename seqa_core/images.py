"""Images of any common kind, DICOM included, as upright 8-bit RGB."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from seqa_core import dicom
from seqa_core.contrast import stretched
from seqa_core.deep_colour import is_deep_colour, read_deep_colour
from seqa_core.errors import SeqaError
from seqa_core.limits import IMAGE_PIXELS
from seqa_core.quiet import ignore_warnings_of

ImageLike = Image.Image | Path | str

JPEG_START = b"\xff\xd8"
TURNED_ORIENTATIONS = range(2, 9)
"""The EXIF orientations of an image that must be turned or mirrored to be upright."""
_DRAFT_SURPLUS = 3
"""The decoder shrinks a JPEG coarsely, so it must leave this many times the pixels that are wanted along a side."""
_START_BYTES = 348
"""Enough to hold the mark of each format that is told by its start."""
_NIFTI_MARKS = {344: (b"n+1\0", b"ni1\0"), 4: (b"n+2\0", b"ni2\0")}
"""By their place in the file."""
_REDUCED_COPY = 1
"""The bit of a TIFF page's subfile type that marks a thumbnail, or a level of a pyramid."""


def open_image(source: ImageLike, frame: int | None = None) -> Image.Image:
    """Read an image as a model should see it.

    Args:
        source: A PIL image, or the path of any file that PIL reads or of a DICOM file.
        frame: Which frame of a multi-frame file to take, from 0. Such a file is refused without it.

    Returns:
        8-bit RGB pixels with no metadata, turned as the EXIF data says. Deeper values keep their contrast.

    >>> open_image(Image.new("L", (4, 3), 200)).getpixel((0, 0))
    (200, 200, 200)
    """
    if isinstance(source, Image.Image):
        return _as_rgb(source)
    path = Path(source)
    if header := dicom_header(path):
        return _as_rgb(Image.fromarray(dicom.read_pixels(path, _chosen_frame(path, frame, header.frames))))
    with opened(path) as image:
        pages = _pages(image)
        page = pages[_chosen_frame(path, frame, len(pages))]
        image.seek(page)
        _check_size(path, image.width * image.height)
        if is_deep_colour(image):
            return _as_rgb(read_deep_colour(image, path))
        return _as_rgb(image)


def grey_square(path: Path, side: int) -> tuple[Image.Image, tuple[int, int]]:
    """An image as a small, upright, grey square, and the size that it has in full.

    A JPEG is decoded without its colours and at a fraction of its size, which is several times quicker.
    """
    if is_jpeg(path):
        with opened(path) as image:
            is_turned = image.getexif().get(ExifTags.Base.Orientation) in TURNED_ORIENTATIONS
            if image.mode in ("L", "RGB") and not is_turned:
                size = image.size
                drafted = image.draft("L", (_DRAFT_SURPLUS * side, _DRAFT_SURPLUS * side))
                # The draft's size is rounded up. Without its true extent, the picture would shift.
                extent = drafted[1] if drafted else None
                return image.convert("L").resize((side, side), Image.Resampling.LANCZOS, extent), size
    whole = open_image(path)
    return whole.convert("L").resize((side, side), Image.Resampling.LANCZOS), whole.size


def is_jpeg(path: Path) -> bool:
    """Whether a file is a JPEG, whatever its name."""
    return _start(path).startswith(JPEG_START)


def check_image(path: Path) -> None:
    """Fail unless the file decodes to its end. Of several frames, the first is tried."""
    if dicom_header(path):
        dicom.read_pixels(path, 0)
        return
    with opened(path) as image:
        image.draft(None, (1, 1))  # A JPEG is still read to its end, at an eighth of the size.
        image.load()


def count_frames(path: Path) -> int:
    """How many pictures a file holds. Thumbnails and previews do not count."""
    if header := dicom_header(path):
        return header.frames
    with opened(path) as image:
        return len(_pages(image))


def dicom_header(path: Path) -> dicom.Header | None:
    """The header of a DICOM file, or None for any other file."""
    if not dicom.is_dicom(_start(path)):
        return None
    header = dicom.read_header(path)
    _check_size(path, header.pixels)
    return header


@contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    """The file as PIL opens it. Any failure to read it, in the block too, becomes a message that names it."""
    ignore_warnings_of("PIL")  # It warns of damaged metadata, which we drop, and of sizes that we refuse.
    try:
        with Image.open(path) as image:
            _check_size(path, image.width * image.height)
            yield image
    except SeqaError:
        raise
    except Image.DecompressionBombError:
        raise _too_large(path) from None
    except UnidentifiedImageError:
        raise _unknown_format(path) from None
    except (OSError, SyntaxError, ValueError, EOFError, TypeError) as error:
        raise SeqaError(f"Image {path} cannot be read ({error}). Replace it with a whole copy.") from None


def _start(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_START_BYTES)
    except FileNotFoundError:
        raise SeqaError(f"Image {path} is missing. Put it back, or remove the rows that use it.") from None
    except OSError as error:
        raise SeqaError(f"Image {path} cannot be read ({error.strerror}).") from None


def _unknown_format(path: Path) -> SeqaError:
    start = _start(path)
    has_mark = any(start[place:].startswith(marks) for place, marks in _NIFTI_MARKS.items())
    if has_mark or path.name.lower().endswith((".nii", ".nii.gz")):
        return SeqaError(
            f"Image {path} is a NIfTI volume, which seqa does not read. Save the slice that you ask about as a PNG."
        )
    return SeqaError(f"Image {path} cannot be read: it is damaged, or is not JPEG, PNG, TIFF, DICOM or the like.")


def _check_size(path: Path, pixels: int) -> None:
    if pixels > IMAGE_PIXELS:
        raise _too_large(path)


def _too_large(path: Path) -> SeqaError:
    return SeqaError(f"Image {path} has over {IMAGE_PIXELS:,} pixels, which is the limit. Shrink it.")


def _pages(image: Any) -> list[int]:
    """The places of a file's pictures, as `seek` takes them."""
    if image.format in ("MPO", "PSD"):  # A phone's JPEG with a preview or depth map; one picture with layers.
        return [image.tell()]
    pages = list(range(getattr(image, "n_frames", 1)))
    if image.format != "TIFF" or len(pages) == 1:
        return pages
    full_pages = []
    for page in pages:
        image.seek(page)
        if not image.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & _REDUCED_COPY:
            full_pages.append(page)
    return full_pages or [0]


def _chosen_frame(path: Path, frame: int | None, frames: int) -> int:
    if frame is None and frames > 1:
        raise SeqaError(
            f"Image {path} has {frames} frames. Say which one each row asks about in a column `frame`, "
            f"from 0 to {frames - 1}, or save that frame as a file of its own."
        )
    if frame is not None and not 0 <= frame < frames:
        raise SeqaError(f"Image {path} has no frame {frame}. Its frames count from 0 to {frames - 1}.")
    return frame or 0


def _as_rgb(image: Image.Image) -> Image.Image:
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):  # PIL would clip 16-bit and float values at 255.
        image = Image.fromarray(stretched(np.asarray(image)))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    image = image.convert("RGB")
    image.info = {}  # Whatever saves this image must not pass on a comment or profile that could name a patient.
    return image
