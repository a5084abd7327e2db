"""The sheet of rejected rewrites, which a clinician can mark and feed back."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import xlsxwriter

from seqa_core.cache import digest
from seqa_core.errors import SeqaError
from seqa_core.tables import read_table
from seqa_core.writes import replacing_file

KEEPING_VERDICTS = ("keep", "accept", "ok", "yes", "y")
REJECTING_VERDICTS = ("reject", "drop", "no", "n")
COLUMN_WIDTHS = {"question": 60, "rewrite": 60, "origin": 14, "reason": 40, "verdict": 12}
NAME_DIGITS = 8


class Rejection(NamedTuple):
    """A row of the sheet, as it is written."""

    question: str
    rewrite: str
    origin: str
    reason: str


class Mark(NamedTuple):
    """A row of the sheet with a reviewer's verdict."""

    question: str
    rewrite: str
    origin: str
    keep: bool


def write_sheet(rejections: Sequence[Rejection], folder: Path) -> Path:
    """Write the sheet, unless it is there already: it may have been marked since."""
    path = folder / f"rejected-{digest([list(row) for row in rejections])[:NAME_DIGITS]}.xlsx"
    if path.exists():
        return path
    with replacing_file(path) as draft, xlsxwriter.Workbook(draft) as book:
        sheet = book.add_worksheet("Rejected rewrites")
        sheet.write_row(0, 0, list(COLUMN_WIDTHS), book.add_format({"bold": True}))
        for row, rejection in enumerate(rejections, 1):
            for column, text in enumerate(rejection):
                sheet.write_string(row, column, text)  # Never a formula or a link.
        for column, width in enumerate(COLUMN_WIDTHS.values()):
            sheet.set_column(column, column, width)
        verdict_column = list(COLUMN_WIDTHS).index("verdict")
        menu = {"validate": "list", "source": ["keep", "reject"]}
        sheet.data_validation(1, verdict_column, len(rejections), verdict_column, menu)
        sheet.freeze_panes(1, 0)
    return path


def read_marks(path: Path) -> list[Mark]:
    """The rows of a sheet that have a verdict."""
    needed = ("question", "rewrite", "verdict")
    table = read_table(path, needed)
    if missing := [name for name in needed if name not in table.columns]:
        raise SeqaError(f"{path} is not a review sheet: it lacks the columns {', '.join(missing)}.")
    marks = []
    for row in table.fill_null("").iter_rows(named=True):
        verdict = row["verdict"].strip().lower()
        if not verdict:
            continue
        if verdict not in KEEPING_VERDICTS + REJECTING_VERDICTS:
            raise SeqaError(f"{path}: the verdict on {row['rewrite']!r} is {verdict!r}. Write keep or reject.")
        origin = row.get("origin") or "human"
        marks.append(Mark(row["question"], row["rewrite"].strip(), origin, keep=verdict in KEEPING_VERDICTS))
    return marks
