"""PathVQA, from the Hub's Parquet files or from the authors' JSON and image folders."""

from pathlib import Path

import orjson
import polars as pl

from seqa_core.errors import SeqaError
from seqa_datasets.corpus import About, Corpus
from seqa_datasets.sources.downloads import HubFiles
from seqa_datasets.sources.embedded import check_downloaded, read_parquet
from seqa_datasets.sources.files import Files, Location

ABOUT = About(
    name="path-vqa",
    summary="Questions on pathology images from PathVQA, in the official splits.",
    credit="He et al. 2020, *PathVQA: 30000+ Questions for Medical Visual Question Answering* (arXiv:2003.10286).",
    licence="mit",
    notes=("The images' copyright stays with their publishers.",),
)
_HUB = HubFiles("flaviagiammarino/path-vqa", ("*.parquet",))
QUESTIONS = Location(_HUB, ("data", "path-vqa", "path-vqa/data", "pvqa"))
SHORT_NAMES = {"train": "train", "validation": "val", "test": "test"}


def read(files: Files) -> Corpus:
    """The dataset `path-vqa`."""
    if files.matching(QUESTIONS, "train*.parquet"):
        splits = {split: _from_parquet(files, split) for split in SHORT_NAMES}
        return files.corpus(ABOUT, splits, published=(19654, 6259, 6719))
    splits = {split: _from_json(files, short) for split, short in SHORT_NAMES.items()}
    return files.corpus(ABOUT, splits, published=(19755, 6279, 6761))


def _from_parquet(files: Files, split: str) -> pl.DataFrame:
    paths = files.matching(QUESTIONS, f"{split}*.parquet")
    if not paths:
        raise SeqaError(f"The Parquet files of path-vqa's {split} split are missing.")
    tables = [read_parquet(path) for path in paths]
    for path, table in zip(paths, tables, strict=True):
        if not {"image", "question", "answer"} <= set(table.columns):
            raise SeqaError(f"{path} is not a file of path-vqa: it needs the columns image, question and answer.")
        check_downloaded(table["image"], path)
    return pl.concat(tables).with_columns(
        id=pl.format(f"{split}-{{}}", pl.int_range(pl.len())),
        image_id=pl.col("image").map_elements(lambda path: Path(path).name, pl.String),
    )


def _from_json(files: Files, short: str) -> pl.DataFrame:
    name = f"pvqa_{short}.json"
    table = files.table(QUESTIONS, [name], ("img_id", "sentf", "labelf"))
    rows = []
    for image, questions, labels in table.select("img_id", "sentf", "labelf").iter_rows():
        try:
            pairs = zip(orjson.loads(questions)["pvqa"], orjson.loads(labels)["pvqa"], strict=True)
            for number, (question, weights) in enumerate(pairs):
                answer = max(weights, key=weights.get)
                rows.append((f"{image}-{number}", f"{image}.jpg", question, answer))
        except (ValueError, TypeError, KeyError, AttributeError):
            raise SeqaError(f"{name}: the questions and answers of {image} do not pair up.") from None
    table = pl.DataFrame(rows, dict.fromkeys(("id", "image_id", "question", "answer"), pl.String), orient="row")
    parents = ("", "images", "pvqa/images", "path-vqa/images")
    folders = [str(Path(parent, child)) for parent in parents for child in ("", short)]
    return files.with_images(Location(_HUB, folders), {short: table})[short]
