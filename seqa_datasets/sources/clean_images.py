"""Copies a user's images into the cache, without their names and metadata."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from seqa_core.cache import cache_folder, digest, file_digest
from seqa_core.errors import SeqaError
from seqa_core.image_metadata import without_metadata
from seqa_core.images import check_image, count_frames, dicom_header
from seqa_core.notes import log, progress
from seqa_core.rows import image_lists
from seqa_core.writes import replacing_file
from seqa_datasets.sources.embedded import ImageStore
from seqa_datasets.sources.patients import patient_key

CLEANING_VERSION = 1
"""Raise this when `without_metadata` would give other bytes, so that the copies are made again."""
THREADS = 4


@dataclass(frozen=True)
class _SourceFile:
    content: str
    frames: int
    patient: str | None
    has_burned_in_text: bool


def with_clean_images(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows, with `image` and `more_images` pointing at clean copies. Each copy is named by its content.

    A `frame` column picks the frame of each of its row's multi-frame files, and is used up. Two columns are added:
    `_file_contents` has the hashes of the row's source files, and `_file_patient` is whom the first one shows.
    """
    paths = rows.select(image_lists(rows)).to_series()
    distinct = paths.explode().unique(maintain_order=True).to_list()
    with ThreadPoolExecutor(THREADS) as pool:
        described = progress(pool.map(_describe, distinct), "Reading images", len(distinct))
        files = dict(zip(distinct, described, strict=True))
    if marked := sum(file.has_burned_in_text for file in files.values()):
        log.warning(f"{marked} DICOM files say that they have identifying text in their pixels. It is not removed.")

    frames = [None] * rows.height
    if "frame" in rows.columns and any(file.frames > 1 for file in files.values()):
        frames, rows = rows["frame"].cast(pl.String).to_list(), rows.drop("frame")
    wanted = [
        [(path, _frame_number(path, frame) if files[path].frames > 1 else None) for path in row]
        for row, frame in zip(paths.to_list(), frames, strict=True)
    ]
    pictures = list(dict.fromkeys(picture for row in wanted for picture in row))
    store = ImageStore()

    def copy(picture: tuple[str, int | None]) -> str:
        path, frame = picture
        return _clean_copy(Path(path), frame, files[path].content, store)

    with ThreadPoolExecutor(THREADS) as pool:
        made = progress(pool.map(copy, pictures), "Removing metadata", len(pictures))
        copies = dict(zip(pictures, made, strict=True))

    clean = pl.Series([[copies[picture] for picture in row] for row in wanted], dtype=pl.List(pl.String))
    contents = {path: file.content for path, file in files.items()}
    patients = {path: file.patient for path, file in files.items()}
    return rows.with_columns(
        image=clean.list.first(),
        more_images=clean.list.slice(1),
        _file_contents=paths.list.eval(pl.element().replace_strict(contents)),
        _file_patient=pl.col("image").replace_strict(patients, return_dtype=pl.String),
    )


def _describe(name: str) -> _SourceFile:
    path = Path(name)
    header = dicom_header(path)
    frames = header.frames if header else count_frames(path)
    content = file_digest(path)
    patient = None
    if header:
        patient = patient_key(header.patient_id) or patient_key(header.study_id)
    if patient is None and frames > 1:
        patient = content  # Whoever it is, one file's frames show one patient.
    return _SourceFile(content, frames, patient, bool(header and header.has_burned_in_text))


def _frame_number(path: str, text: str | None) -> int | None:
    number = (text or "").strip().removesuffix(".0")
    if not number:
        return None
    if not number.isdecimal():
        raise SeqaError(f"A row asks for the frame {text!r} of {path}. Frames are whole numbers, from 0.")
    return int(number)


def _clean_copy(path: Path, frame: int | None, content: str, store: ImageStore) -> str:
    """Decoding is slow, so a small file remembers which copy was made of each source."""
    memo = cache_folder("cleaned") / digest(CLEANING_VERSION, content, frame)
    with suppress(OSError, ValueError):
        copy = store.folder / memo.read_text()
        if file_digest(copy) == copy.name:
            return str(copy)
    if not dicom_header(path):  # A DICOM file is decoded anyway.
        check_image(path)
    copy = Path(store.add(without_metadata(path, frame)))
    with replacing_file(memo) as draft:
        draft.write_text(copy.name)
    return str(copy)
