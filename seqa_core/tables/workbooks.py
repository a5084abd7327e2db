"""The sheets of a workbook, with each cell as the spreadsheet shows it."""

import re
import zipfile
from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Context, Decimal
from html import unescape
from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook, SheetVisibleEnum

from seqa_core.errors import SeqaError, first_line
from seqa_core.limits import SHEET_CELLS, TABLE_BYTES, check_archive
from seqa_core.quiet import ignore_warnings_of

SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
CHUNK_BYTES = 4 * 2**20
MOST_ROW_DIGITS, MOST_COLUMN_LETTERS = 20, 10
"""No more of a cell's address is read. So many are far past the limit already."""
FLOAT_DIGITS = 400
"""Enough to write out any float."""
SPARSE = 10
"""A sheet is sparse if its range has this many cells for each one that holds something."""

# A cell that holds nothing, and only has a style, is written `<c … />`.
_CELL = re.compile(rb"""[<:]c\s(?:[^<>]*\s)?r=["']([A-Z]+)(\d+)["'][^<>]*(?<!/)>""")
_FAR_CELL = re.compile(rb"""r=["'](?:[A-Z]{2}|[A-Z]\d{7})""")
_BUILT_IN_PERCENT = re.compile(r'numFmtId="(?:9|10)"')
_NUMBER_FORMAT = re.compile(
    r'(?:\[[^\]]*\])*(?P<whole>[#0,]+)(?:\.(?P<decimals>[0#]+))?(?P<after>(?:"[^"]*"|\\.|[ %])*)(?:_.)?(?:;.*)?'
)


def read_sheets(path: Path) -> dict[str, list[list[Any]]]:
    """The rows of each sheet that is not hidden, by the sheet's name."""
    is_xlsx = path.suffix.lower() in (".xlsx", ".xlsm")
    if path.suffix.lower() != ".xls":
        check_archive(path, TABLE_BYTES)
    if is_xlsx:
        _check_ranges(path)
    with CalamineWorkbook.from_path(path) as book:
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
        grids: dict[str, list[list[Any]]] = {name: sheet.to_python() for name, sheet in sheets.items()}
    starts = {name: sheet.start for name, sheet in sheets.items() if sheet.start is not None}
    if is_xlsx and _has_meaningful_formats(path):
        try:
            _show_numbers(path, grids, starts)
        except (KeyError, IndexError, TypeError, ValueError, SyntaxError) as error:  # openpyxl has no error of its own.
            raise SeqaError(f"{path} has styles that cannot be read ({first_line(error)}). Save it as CSV.") from None
    return grids


def shown(number: float, number_format: str) -> str | None:
    """A number as its format shows it, if the format adds to its meaning: a percent sign, a unit or leading zeros.

    >>> shown(0.5, "0%"), shown(2.5, '0.0" cm"'), shown(7, "000"), shown(1234, "#,##0.00")
    ('50%', '2.5 cm', '007', None)
    """
    match = _NUMBER_FORMAT.fullmatch(number_format)
    if not match:
        return None
    after, digits = re.sub(r'["\\]', "", match["after"]).rstrip(), match["whole"].count("0")
    if not after and digits < 2:
        return None
    value = Decimal(str(number))
    if "%" in re.sub(r'"[^"]*"|\\.', "", match["after"]):  # A quoted sign is only text.
        value *= 100
    decimals = match["decimals"] or ""
    rounded = value.quantize(Decimal(10) ** -len(decimals), ROUND_HALF_UP, Context(prec=FLOAT_DIGITS))
    whole, _, fraction = f"{abs(rounded):f}".partition(".")
    fraction = fraction.rstrip("0").ljust(decimals.count("0"), "0")
    sign = "-" if rounded < 0 else ""
    return f"{sign}{whole.zfill(digits)}.{fraction}".removesuffix(".") + after


def _check_ranges(path: Path) -> None:
    """calamine holds every cell between a sheet's corners, so one stray cell far away could fill the memory."""
    with zipfile.ZipFile(path) as archive:
        for member in archive.namelist():
            if not member.endswith(".xml") or not any(map(_FAR_CELL.search, _chunks(archive, member))):
                continue
            count, last_row, columns = 0, 0, {b"A"}
            for chunk in _chunks(archive, member):
                cells = _CELL.findall(chunk)
                count += len(cells)
                columns.update(column for column, _ in cells)
                last_row = max([last_row, *(int(row[:MOST_ROW_DIGITS]) for _, row in cells)])
            last_column = max(columns, key=_column_number)
            if last_row * _column_number(last_column) > max(SHEET_CELLS, SPARSE * count):
                raise SeqaError(
                    f"{path} has a sheet that reaches to column {last_column.decode()} and row {last_row:,}, but is "
                    f"mostly empty. The limit is {SHEET_CELLS:,} cells. Delete the stray cells outside the table."
                )


def _chunks(archive: zipfile.ZipFile, member: str) -> Iterator[bytes]:
    """An XML file in pieces that cut no tag in two."""
    rest = b""
    with archive.open(member) as file:
        while chunk := file.read(CHUNK_BYTES):
            whole, end, rest = (rest[-CHUNK_BYTES:] + chunk).rpartition(b">")
            yield whole + end


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters[:MOST_COLUMN_LETTERS]:
        number = 26 * number + letter - ord("A") + 1
    return number


def _has_meaningful_formats(path: Path) -> bool:
    """Whether the workbook has a number format that adds to a number's meaning."""
    with zipfile.ZipFile(path) as archive:
        if "xl/styles.xml" not in archive.namelist():
            return False
        styles = archive.read("xl/styles.xml").decode(errors="replace")
    formats = re.findall(r'formatCode="([^"]*)"', styles)
    return bool(_BUILT_IN_PERCENT.search(styles)) or any(shown(1, unescape(code)) for code in formats)


def _show_numbers(path: Path, grids: dict[str, list[list[Any]]], starts: dict[str, tuple[int, int]]) -> None:
    """calamine gives no formats. openpyxl does, but is ten times slower, so it reads only workbooks that need it."""
    import openpyxl

    ignore_warnings_of("openpyxl")  # It warns of each feature of a workbook that it could not write back.
    with path.open("rb") as file:
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        for name, (top, left) in starts.items():
            grid = grids[name]
            cells = book[name].iter_rows(top + 1, top + len(grid), left + 1, left + len(grid[0]))
            for row, styled_row in zip(grid, cells, strict=False):
                for index, cell in enumerate(styled_row):
                    if type(row[index]) in (int, float):
                        row[index] = shown(row[index], cell.number_format or "") or row[index]
