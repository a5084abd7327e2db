"""Files that other libraries warn of are read without their warnings."""

import zipfile
from pathlib import Path

import numpy as np
import pytest
import xlsxwriter

from tests.hospital import dicom, picture, save_dicom


@pytest.mark.filterwarnings("ignore")
def test_odd_images_and_workbooks_bring_no_warnings(seqa):
    picture(0).save("broken-exif.jpg", exif=b"Exif\0\0II*\0\x08\0\0\0\xff\xff")
    padded = dicom(np.asarray(picture(1)), "RGB")
    padded.PixelData += bytes(64)
    save_dicom(padded, "padded.dcm")
    with xlsxwriter.Workbook("styled.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["image", "question", "answer"])
        for row, name in enumerate(("broken-exif.jpg", "padded.dcm"), 1):
            sheet.write_row(row, 0, [name, "How narrow is it?", 0.5], book.add_format({"num_format": "0%"}))
    with zipfile.ZipFile("styled.xlsx") as styled, zipfile.ZipFile("sheet.xlsx", "w") as unstyled:
        for member in styled.namelist():  # As many programs other than Excel write it: with no default style.
            unstyled.writestr(member, styled.read(member).replace(b"cellStyles", b"ignored"))
    notes = seqa("build", "sheet.xlsx", "--out", "built").stderr
    assert Path("built/seqa.json").is_file()
    assert "Warning" not in notes, notes
