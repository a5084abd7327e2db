"""Image files that hold pixels and nothing else. What is kept is listed; all that is not listed goes."""

import io
import re
from pathlib import Path

from PIL import ExifTags, Image

from seqa_core.deep_colour import is_deep_colour
from seqa_core.images import (
    JPEG_START,
    TURNED_ORIENTATIONS,
    count_frames,
    dicom_header,
    open_image,
    opened,
)

_JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
"""Any marker that starts a segment or ends the image. The bytes left out may follow 0xFF inside a scan."""
_END_OF_IMAGE, _START_OF_SCAN, _JFIF, _EXIF, _ADOBE = 0xD9, 0xDA, 0xE0, 0xE1, 0xEE
_PIXEL_MARKERS = range(0xC0, 0xE0)
"""The frame's size, the coding tables and the scans. Comments and applications' data have higher numbers."""
_JPEG_LENGTH_BYTES = 2
"""A segment starts with its length, which counts these bytes too."""
_COLOUR_HEADER_BYTES = 12
_NO_THUMBNAIL = b"\0\0"

_PNG_SIGNATURE_BYTES = 8
_PNG_FIELD_BYTES = 4
_PNG_CHUNK_OVERHEAD = 3 * _PNG_FIELD_BYTES
"""A chunk's length, name and checksum."""
_PNG_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")
_QUICK_COMPRESSION = 3
_UPRIGHT = 1


def without_metadata(path: Path, frame: int | None = None) -> bytes:
    """An image as a JPEG or PNG file with no metadata, which `open_image` reads to the same pixels.

    A JPEG or an 8-bit PNG is copied without decoding it again, so one that had no metadata comes back unchanged.
    Any other file becomes a PNG of what `open_image` gives.

    Args:
        path: The image.
        frame: Which frame of a multi-frame file to take, from 0.

    Returns:
        The new file's content.

    Example:
        `Path("clean.png").write_bytes(without_metadata(Path("scan.dcm")))`
    """
    if not frame and not dicom_header(path) and count_frames(path) == 1:
        with opened(path) as image:
            if image.format in ("JPEG", "MPO"):
                return _bare_jpeg(path.read_bytes(), _orientation(image))
            if image.format == "PNG" and not image.mode.startswith("I") and not is_deep_colour(image):
                content = path.read_bytes()
                bare = _bare_png(content)
                # Asking for a PNG's orientation decodes it, and a file with no metadata has none.
                if bare == content or _orientation(image) == _UPRIGHT:
                    return bare
    return _as_png(open_image(path, frame))


def _orientation(image: Image.Image) -> int:
    orientation = image.getexif().get(ExifTags.Base.Orientation, _UPRIGHT)
    return int(orientation) if orientation in TURNED_ORIENTATIONS else _UPRIGHT


def _bare_jpeg(content: bytes, orientation: int) -> bytes:
    """A JPEG cannot be turned without coding it again, so a turned one gets new EXIF data that says only that."""
    headers, pixels = {}, []
    marker = _JPEG_MARKER.search(content)
    while marker and (kind := marker[0][1]) != _END_OF_IMAGE:
        body_start = marker.end() + _JPEG_LENGTH_BYTES
        length = int.from_bytes(content[marker.end() : body_start])
        end = marker.end() + max(_JPEG_LENGTH_BYTES, length)
        body = content[body_start:end]
        following = _JPEG_MARKER.search(content, end)
        if kind == _START_OF_SCAN:
            pixels.append(content[marker.start() : following.start() if following else len(content)])
        elif kind in _PIXEL_MARKERS:
            pixels.append(content[marker.start() : end])
        elif kind == _JFIF and body.startswith(b"JFIF\0"):  # These two headers tell decoders the colour space.
            headers[kind] = body[:_COLOUR_HEADER_BYTES] + _NO_THUMBNAIL
        elif kind == _ADOBE and body.startswith(b"Adobe"):
            headers[kind] = body[:_COLOUR_HEADER_BYTES]
        marker = following
    if orientation != _UPRIGHT:
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = orientation
        headers[_EXIF] = exif.tobytes()
    segments = [_jpeg_segment(kind, body) for kind, body in sorted(headers.items())]
    return b"".join([JPEG_START, *segments, *pixels, bytes([0xFF, _END_OF_IMAGE])])


def _jpeg_segment(kind: int, body: bytes) -> bytes:
    length = _JPEG_LENGTH_BYTES + len(body)
    return bytes([0xFF, kind]) + length.to_bytes(_JPEG_LENGTH_BYTES) + body


def _bare_png(content: bytes) -> bytes:
    """The file with only the chunks that hold its pixels."""
    kept = [content[:_PNG_SIGNATURE_BYTES]]
    start, name = _PNG_SIGNATURE_BYTES, b""
    while start < len(content) and name != b"IEND":
        name_start = start + _PNG_FIELD_BYTES
        end = start + _PNG_CHUNK_OVERHEAD + int.from_bytes(content[start:name_start])
        name = content[name_start : name_start + _PNG_FIELD_BYTES]
        if name in _PNG_PIXEL_CHUNKS:
            kept.append(content[start:end])
        start = end
    return b"".join(kept)


def _as_png(image: Image.Image) -> bytes:
    red, green, blue = image.split()
    is_grey = red.tobytes() == green.tobytes() == blue.tobytes()
    buffer = io.BytesIO()
    (red if is_grey else image).save(buffer, "PNG", compress_level=_QUICK_COMPRESSION)
    return buffer.getvalue()
