"""Files as a hospital would hand them over, with a marker wherever a patient could be named."""

import json
import shutil
import struct
import zlib
from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image, PngImagePlugin
from pydicom import Dataset, FileMetaDataset, uid

from seqa_core.cache import file_digest

MARKER = "zq7marker"


def picture(seed, side=32):
    values = np.random.default_rng(seed).integers(0, 256, (6, 6, 3), np.uint8)
    return Image.fromarray(values).resize((side, side), Image.Resampling.BICUBIC)


def marked_exif(orientation=1):
    exif = Image.Exif()
    exif.update({0x010E: MARKER, 0x013B: MARKER, 0x0112: orientation})
    exif.get_ifd(0x8769)[0x9286] = MARKER.encode()
    return exif


def save_marked(image, path, orientation=1, **options):
    """Saves with the marker in every field that the format has, and after the image's end."""
    text = MARKER.encode()
    options |= {"exif": marked_exif(orientation), "icc_profile": text}
    if path.suffix == ".jpg":
        options |= {"comment": text, "xmp": text, "extra": b"\xff\xed" + (len(text) + 2).to_bytes(2) + text}
    elif path.suffix == ".png":
        options["pnginfo"] = info = PngImagePlugin.PngInfo()
        info.add_text("Author", MARKER)
        info.add_text("Comment", MARKER, zip=True)
        info.add_itxt("Title", MARKER)
        info.add(b"prVt", text, after_idat=True)
    elif path.suffix == ".tif":
        options = {"description": MARKER, "artist": MARKER, "icc_profile": text}
    image.save(path, **options)
    with path.open("ab") as file:
        file.write(text)


def dicom(values, kind="MONOCHROME2", **tags):
    file = Dataset()
    file.file_meta = FileMetaDataset()
    file.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    file.SOPClassUID, file.SOPInstanceUID = uid.SecondaryCaptureImageStorage, "1.2.3"
    file.set_pixel_data(values, kind, 8 * values.itemsize, generate_instance_uid=False)
    for name, value in tags.items():
        setattr(file, name, value)
    return file


def save_dicom(file, path):
    file.save_as(path, enforce_file_format=True)
    return Path(path)


def save_deep_png(values, path):
    """A PNG with 16 bits in each of its 2, 3 or 4 channels, which PIL cannot write."""
    height, width, channels = values.shape
    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", width, height, 16, {2: 4, 3: 2, 4: 6}[channels], 0, 0, 0),
        b"IDAT": zlib.compress(b"".join(b"\0" + line.astype(">u2").tobytes() for line in values)),
        b"IEND": b"",
    }
    parts = [len(body).to_bytes(4) + name + body + zlib.crc32(name + body).to_bytes(4) for name, body in chunks.items()]
    Path(path).write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(parts))


def marked_sheet(folder, suffixes=(".png", ".jpg", ".tif", ".dcm", "")):
    """Ten patients with two images each, and two questions on each image. Returns the table's path."""
    folder.mkdir(parents=True)
    rows = []
    for number in range(20):
        patient = f"{MARKER}{number // 2}"
        path = folder / f"{MARKER}-{number}{suffixes[number % len(suffixes)]}"
        if path.suffix in (".dcm", ""):
            names = ("PatientName", "InstitutionName", "AccessionNumber", "ImageComments")
            file = dicom(np.asarray(picture(number)), "RGB", PatientID=patient, **dict.fromkeys(names, MARKER))
            file.preamble = MARKER.encode().ljust(128)
            save_dicom(file, path)
        else:
            save_marked(picture(number), path)
        private = ("id", "group_id", "image_id", "name", "birth_date", "notes", "origin", MARKER)
        for question, answer in (("Is there a mass?", ["yes", "no"][number % 2]), ("Which organ is shown?", "liver")):
            row = dict.fromkeys(private, f"{MARKER}-{len(rows)}")
            rows.append(row | {"patient": patient, "image": path.name, "question": question, "answer": answer})
    pl.DataFrame(rows).with_columns(modality=pl.lit("CT")).write_csv(folder / f"{MARKER}.csv")
    return folder / f"{MARKER}.csv"


def format_1_folder(folder):
    """A dataset folder as the first release wrote it from such a sheet."""
    sheet = marked_sheet(folder.with_name("sheet"), (".png", ".jpg", ".tif"))
    (folder / "images").mkdir(parents=True)
    rows = pl.read_csv(sheet, infer_schema=False).rename({"patient": "patient_id"})
    names = {name: f"images/{file_digest(sheet.parent / name)}{Path(name).suffix}" for name in rows["image"]}
    for name, stored in names.items():
        shutil.copy(sheet.parent / name, folder / stored)
    rows = rows.with_columns(
        file_name=pl.col("image").replace(names),
        variant=pl.lit(0, pl.Int32),
        origin=pl.lit("original"),
        answer_type=pl.Series(["closed", "open"] * 20),
        question_type=pl.Series(["yes/no", "which"] * 20),
    ).drop("image")
    rows.head(32).write_parquet(folder / "train.parquet")
    rows.tail(8).write_parquet(folder / "test.parquet")
    (folder / "README.md").write_text(f"# {MARKER}")
    about = {"name": MARKER, "summary": "", "credit": "No source was stated.", "licence": "unknown", "notes": []}
    files = ["README.md", "train.parquet", "test.parquet", *names.values()]
    manifest = {"kind": "dataset", "format_version": 1, "about": about, "splits": ["train", "test"], "files": files}
    (folder / "seqa.json").write_text(json.dumps(manifest))
    return folder
