"""DICOM files, through pydicom, as a viewer would first show them."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from seqa_core.contrast import scaled, scaled_colour, stretched
from seqa_core.errors import SeqaError, first_line
from seqa_core.extras import import_extra
from seqa_core.quiet import ignore_warnings_of

PREAMBLE_BYTES = 128
_FIRST_TAG_GROUPS = (b"\x02\x00", b"\x08\x00", b"\x00\x08")
"""How a file begins when it was saved with no preamble, as old archives did."""
_DEFERRED_BYTES = 2**16
"""An element larger than this, such as the pixels, is read only when it is needed."""
_ENTRIES_WRITTEN_AS_ZERO = 2**16
"""A lookup table with this many entries gives their number as 0."""


@dataclass(frozen=True)
class Header:
    """What we use of a DICOM file's header. The two ids identify a person: never store or print them."""

    pixels: int
    frames: int
    patient_id: str
    study_id: str
    has_burned_in_text: bool


def is_dicom(start: bytes) -> bool:
    """Whether a file's first bytes are a DICOM file's, whatever its name."""
    if start[PREAMBLE_BYTES:].startswith(b"DICM"):
        return True
    first_group, first_element = start[:2], start[2:4]
    return first_group in _FIRST_TAG_GROUPS and b"\0" in first_element


def read_header(path: Path) -> Header:
    """Read a file's header, and none of its pixels."""
    with _opened(path) as file:
        return Header(
            pixels=file.Rows * file.Columns,
            frames=int(file.get("NumberOfFrames") or 1),
            patient_id=_raw_text(file, "PatientID"),
            study_id=_raw_text(file, "StudyInstanceUID"),
            has_burned_in_text=file.get("BurnedInAnnotation") == "YES",
        )


def read_pixels(path: Path, frame: int) -> np.ndarray:
    """One frame as 8-bit grey or RGB values: rescaled, windowed, and with bone white."""
    with _opened(path) as file:
        from pydicom.pixels import apply_color_lut, pixel_array

        values = pixel_array(file, index=frame)  # This turns YBR into RGB.
        if file.PhotometricInterpretation == "PALETTE COLOR":
            values = apply_color_lut(values, file)[..., :3]
        if values.ndim == 3:
            return values if values.dtype == np.uint8 else scaled_colour(values)
        grey = _grey(values, file, frame)
        return 255 - grey if file.PhotometricInterpretation == "MONOCHROME1" else grey


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    """The file as pydicom opens it. Any failure to read it, in the block too, becomes a message that names it."""
    pydicom = import_extra("pydicom", "dicom")
    # It warns of every element that strays from the standard, and the warning shows the value, which may identify.
    ignore_warnings_of("pydicom")
    try:
        file = pydicom.dcmread(path, force=True, defer_size=_DEFERRED_BYTES)
        if "Rows" not in file:
            raise ValueError("it holds no image")
        if not file.file_meta.get("TransferSyntaxUID"):
            file.file_meta.TransferSyntaxUID = _transfer_syntax(*file.original_encoding)
        yield file
    except (
        ValueError,
        TypeError,
        AttributeError,
        LookupError,
        RuntimeError,
        EOFError,
        OSError,
        struct.error,
        pydicom.errors.BytesLengthException,
    ) as error:
        if "missing dependencies" in str(error):
            import_extra("pylibjpeg", "dicom")
        raise SeqaError(f"Image {path} is DICOM, but cannot be read ({first_line(error).rstrip(':.')}).") from None


def _transfer_syntax(is_implicit: bool, is_little_endian: bool) -> str:
    """That of an old file which does not state its own, from how its header turned out to be encoded."""
    from pydicom import uid

    if is_implicit:
        return uid.ImplicitVRLittleEndian
    return uid.ExplicitVRLittleEndian if is_little_endian else uid.ExplicitVRBigEndian


def _raw_text(file: Any, name: str) -> str:
    """An id as it is stored. If pydicom parsed it, and found it malformed, its warning would print it."""
    element = file.get_item(name)
    if element is None or not element.value:
        return ""
    return element.value.decode("latin-1").strip("\0 ")


def _grey(stored: np.ndarray, file: Any, frame: int) -> np.ndarray:
    from pydicom.pixels import apply_modality_lut

    values = apply_modality_lut(stored, _of_frame(file, frame, "PixelValueTransformationSequence"))
    windowed = _windowed(values, _of_frame(file, frame, "FrameVOILUTSequence"))
    if windowed is not None:
        return windowed
    if stored.dtype == np.uint8 and file.BitsStored == 8 and np.array_equal(values, stored):
        return stored
    # A scanner fills the corners outside its field of view with a value that may lie far from all others.
    padding = file.get("PixelPaddingValue")
    if isinstance(padding, int):
        is_padding = stored == np.array(padding).astype(stored.dtype)
        if not is_padding.all():
            values = np.where(is_padding, values[~is_padding].min(), values)
    return stretched(values)


def _windowed(values: np.ndarray, settings: Any) -> np.ndarray | None:
    """The values through the file's own lookup table or first window, if it has either."""
    from pydicom.pixels import apply_voi

    if settings.get("VOILUTSequence"):
        entries, first, bits = settings.VOILUTSequence[0].LUTDescriptor
        last = first + (entries or _ENTRIES_WRITTEN_AS_ZERO) - 1
        return scaled(apply_voi(values.astype(np.int64).clip(first, last), settings), 0, 2**bits - 1)
    centre, width = (_first_number(settings.get(name)) for name in ("WindowCenter", "WindowWidth"))
    if centre is None or width is None or width <= 0:
        return None
    # The three functions of the standard's part 3, section C.11.2.1.
    function = settings.get("VOILUTFunction")
    if function == "SIGMOID":
        return scaled(np.tanh(2 * (values - centre) / width), -1, 1)
    if function == "LINEAR_EXACT" or width <= 1:
        return scaled(values, centre - width / 2, centre + width / 2)
    return scaled(values, centre - width / 2, centre + width / 2 - 1)


def _first_number(value: Any) -> float | None:
    if value is None or value == "":
        return None
    return float(np.ravel(value)[0])


def _of_frame(file: Any, frame: int, name: str) -> Any:
    """An enhanced file keeps a setting with each frame, or once for all. Others keep it at the top."""
    for sequence, place in (("PerFrameFunctionalGroupsSequence", frame), ("SharedFunctionalGroupsSequence", 0)):
        groups = file.get(sequence) or ()
        if place < len(groups) and groups[place].get(name):
            return groups[place].get(name)[0]
    return file
