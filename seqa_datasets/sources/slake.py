"""SLAKE: the English questions of the official splits."""

import polars as pl

from seqa_datasets.corpus import About, Corpus
from seqa_datasets.sources.downloads import HubFiles
from seqa_datasets.sources.files import Files, Location

ABOUT = About(
    name="slake",
    summary="The English questions of SLAKE on CT, MRI and X-ray images, in the official splits.",
    credit=(
        "Liu et al. 2021, *SLAKE: A Semantically-Labeled Knowledge-Enhanced Dataset for Medical Visual Question "
        "Answering*."
    ),
    licence="cc-by-4.0",
)
_HUB = HubFiles("BoKelvin/SLAKE", ("train.json", "validation.json", "test.json", "imgs.zip"))
_FOLDERS = ("slake", "SLAKE", "Slake1.0")
QUESTIONS = Location(_HUB, _FOLDERS)
IMAGES = Location(_HUB, ("imgs", *(f"{folder}/imgs" for folder in _FOLDERS)))
FILE_NAMES = {"train": ["train.json"], "validation": ["validate.json", "validation.json"], "test": ["test.json"]}
FIELDS = ("img_name", "question", "answer", "answer_type", "q_lang")


def read(files: Files) -> Corpus:
    """The dataset `slake`."""
    splits = {
        split: english_rows(files.table(QUESTIONS, names, ("qid", *FIELDS)).rename({"qid": "id"}))
        for split, names in FILE_NAMES.items()
    }
    return files.corpus(ABOUT, files.with_images(IMAGES, splits), published=(4919, 1053, 1061))


def english_rows(table: pl.DataFrame) -> pl.DataFrame:
    """The English rows of one of SLAKE's tables, with the image's file name as `image_id`."""
    english = table.filter(pl.col("q_lang").str.strip_chars().str.to_lowercase() == "en")
    return english.drop("q_lang", "img_id", "image_id", strict=False).rename({"img_name": "image_id"})
