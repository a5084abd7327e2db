"""The most that an input may hold. Each is well above what real data has, and is checked before the work starts."""

import zipfile
from pathlib import Path

from seqa_core.errors import SeqaError

GIB = 2**30
IMAGE_PIXELS = 80_000_000
TEXT_CHARACTERS = 2_000
"""For a dataset's question or answer."""
REPLY_CHARACTERS = 100_000
TABLE_BYTES = 4 * GIB
TABLE_COLUMNS = 2_000
SHEET_CELLS = 30_000_000
"""For the range of a sheet that is mostly empty."""
ARCHIVE_BYTES = 50 * GIB
ARCHIVE_FILES = 1_000_000


def check_archive(path: Path, most_bytes: int = ARCHIVE_BYTES) -> None:
    """Refuse a zip file that would unpack to too much.

    `zipfile` never gives more of a member than its stated size, so the stated sizes can be trusted.
    """
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
    if len(members) > ARCHIVE_FILES or sum(member.file_size for member in members) > most_bytes:
        raise SeqaError(
            f"{path} unpacks to over {most_bytes // GIB} GiB or {ARCHIVE_FILES:,} files, which is the limit."
        )
