"""Copies a user's images into the cache, without their names and metadata."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from seqa_core.cache import cache_folder, digest, file_digest, is_named_by_content
from seqa_core.errors import SeqaError
from seqa_core.image_metadata import without_metadata
from seqa_core.images import check_image, count_frames, dicom_header
from seqa_core.notes import log
from seqa_core.rows import image_lists, image_paths
from seqa_core.threads import in_threads
from seqa_core.writes import replacing_file
from seqa_datasets.sources.embedded import ImageStore
from seqa_datasets.sources.patients import patient_key

CLEANING_VERSION = 1
"""Raise this when `without_metadata` would give other bytes, so that the copies are made again."""


@dataclass(frozen=True)
class _SourceFile:
    content: str
    frames: int
    patient: str | None
    has_burned_in_text: bool


def with_clean_images(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows, with `image` and `more_images` pointing at clean copies. Each copy is named by its content.

    A `frame` column picks the frame of each of its row's multi-frame files. Two columns are added:
    `_file_contents` has the hashes of the row's source files, and `_file_patient` is whom the first one shows.
    """
    paths = image_paths(rows)
    files = dict(zip(paths, in_threads(_describe, paths, "Reading images"), strict=True))
    if marked := [file for file in files.values() if file.has_burned_in_text]:
        log.warning(
            f"{len(marked)} DICOM files say that they have identifying text in their pixels. It is not removed."
        )
    uses_frames = "frame" in rows.columns and any(file.frames > 1 for file in files.values())
    frame = pl.col("frame").cast(pl.String).fill_null("") if uses_frames else pl.lit("")
    # A view is a row's files and frame. Many rows share one, so each distinct view is worked out once.
    rows = rows.with_columns(_paths=image_lists(rows), _frame=frame)
    rows = rows.with_columns(_view=pl.concat_str("_frame", pl.col("_paths").list.join("\0"), separator="\0"))
    views = rows.unique("_view", maintain_order=True).select("_view", "_paths", "_frame")
    shown = [
        [(path, _frame_number(path, text) if files[path].frames > 1 else None) for path in view_paths]
        for _, view_paths, text in views.iter_rows()
    ]
    pictures = list(dict.fromkeys(picture for view in shown for picture in view))
    store, memos = ImageStore(), cache_folder("cleaned")

    def copy(picture: tuple[str, int | None]) -> str:
        path, frame = picture
        return _clean_copy(Path(path), frame, memos / digest(CLEANING_VERSION, files[path].content, frame), store)

    copies = dict(zip(pictures, in_threads(copy, pictures, "Removing metadata"), strict=True))
    views = views.select(
        "_view",
        _copies=pl.Series([[copies[picture] for picture in view] for view in shown]),
        _file_contents=pl.Series([[files[path].content for path, _ in view] for view in shown]),
        _file_patient=pl.Series([files[view[0][0]].patient for view in shown], dtype=pl.String),
    )
    rows = rows.join(views, on="_view", maintain_order="left")
    rows = rows.with_columns(image=pl.col("_copies").list.first(), more_images=pl.col("_copies").list.slice(1))
    return rows.drop("_view", "_paths", "_frame", "_copies")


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


def _frame_number(path: str, text: str) -> int | None:
    if not text.strip():
        return None
    with suppress(ValueError):
        if (number := float(text)) >= 0 and number.is_integer():
            return int(number)
    raise SeqaError(f"A row asks for the frame {text!r} of {path}. Frames are whole numbers, from 0.")


def _clean_copy(path: Path, frame: int | None, memo: Path, store: ImageStore) -> str:
    """Decoding is slow, so the file `memo` remembers which copy was made of each source."""
    with suppress(OSError, ValueError):
        copy = store.folder / memo.read_text(encoding="utf-8")
        if is_named_by_content(copy):
            return str(copy)
    if not dicom_header(path):  # A DICOM file is decoded anyway.
        check_image(path)
    copy = Path(store.add(without_metadata(path, frame)))
    # Windows cannot replace a memo that another thread is reading. That one has the same content, so it will do.
    with suppress(PermissionError), replacing_file(memo) as draft:
        draft.write_text(copy.name, encoding="utf-8")
    return str(copy)
