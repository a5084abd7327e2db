"""Datasets in the formats that other projects' loaders read."""

import base64
import io
import json
import pickle
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

import polars as pl

from seqa_bench.export_ids import export_ids
from seqa_core.errors import choose
from seqa_core.images import open_image
from seqa_core.notes import progress
from seqa_core.writes import replacing_folder
from seqa_datasets import Corpus

TSV_IMAGE_SIDE = 512
"""BiomedGPT's files repeat the image in every row, and its loader shrinks it further."""


def export(corpus: Corpus, tool: str, out: Path) -> None:
    """Write one file for each split. Answer lists come from train alone."""
    write = choose("format", tool.lower(), WRITERS)
    with replacing_folder(out, "export", {"dataset": corpus.about.name, "tool": tool.lower()}) as draft:
        rows = corpus.rows.with_columns(
            qid=export_ids(corpus.about.name, corpus.rows["id"]),
            image_name=pl.col("image").replace_strict(corpus.image_digests) + ".png",
        )
        write(rows, draft)


def _m2i2(rows: pl.DataFrame, folder: Path) -> None:
    """M2I2's VQA-RAD evaluation keeps only `freeform` rows, so every row is marked as one."""
    _write_images(rows, folder)
    columns = ("qid", "image_name", "question", "answer", pl.col("answer_type").str.to_uppercase(), "question_type")
    for (split,), part in rows.group_by("split"):
        _write_json(folder / f"{split}.json", part.select(*columns, phrase_type=pl.lit("freeform")).to_dicts())
    _write_json(folder / "answer_list.json", _train_answers(rows))


def _biomedgpt(rows: pl.DataFrame, folder: Path) -> None:
    """Tabs and line breaks end a field, `&&` separates answers and `|!+` ends a confidence: none may be in the text."""
    texts = pl.col("question", "answer").str.replace_all(r"[\s\x00-\x1f]+", " ").str.strip_chars()
    rows = rows.with_columns(texts.str.replace_all("&&+", "&").str.replace_all("|!+", "| !+", literal=True))
    for (split,), part in rows.group_by("split"):
        with (folder / f"{split}.tsv").open("w", encoding="utf-8", newline="\n") as file:
            for row in progress(part.iter_rows(named=True), f"Writing {split}", part.height):
                image_id = row["image_name"].removesuffix(".png")
                file.write(
                    f"{row['qid']}\t{image_id}\t{row['question']}\t1|!+{row['answer']}\t\t{_base64(row['image'])}\n"
                )
    _base64.cache_clear()
    labels = {answer: label for label, answer in enumerate(_train_answers(rows))}
    (folder / "ans2label.pkl").write_bytes(pickle.dumps(labels, protocol=2))  # Its loader takes no other kind of file.


def _llava_med(rows: pl.DataFrame, folder: Path) -> None:
    _write_images(rows, folder)
    for (split,), part in rows.group_by("split"):
        lines = part.select(question_id="qid", image="image_name", text="question").iter_rows(named=True)
        (folder / f"{split}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    _write_json(folder / "train.json", list(_conversations(rows.filter(split="train"))))


def _conversations(rows: pl.DataFrame) -> Iterable[dict[str, Any]]:
    rows = rows.with_columns(pl.col("question", "answer").str.replace_all("<image>", "< image>", literal=True))
    for qid, image, question, answer in rows.select("qid", "image_name", "question", "answer").iter_rows():
        turns = [{"from": "human", "value": f"<image>\n{question}"}, {"from": "gpt", "value": answer}]
        yield {"id": qid, "image": image, "conversations": turns}


WRITERS: dict[str, Callable[[pl.DataFrame, Path], None]] = {
    "m2i2": _m2i2,
    "mumc": _m2i2,
    "biomedgpt": _biomedgpt,
    "llava-med": _llava_med,
}


def _train_answers(rows: pl.DataFrame) -> list[str]:
    return rows.filter(pl.col("answer") != "", split="train")["answer"].unique().sort().to_list()


def _write_json(path: Path, value: object) -> None:
    """In ASCII: the loaders open files in the platform's own encoding."""
    path.write_text(json.dumps(value))


def _write_images(rows: pl.DataFrame, folder: Path) -> None:
    """As upright 8-bit RGB: the loaders would clip a 16-bit image and ignore its EXIF turn."""
    (folder / "images").mkdir()
    for name, path in progress(rows.unique("image_name").select("image_name", "image").rows(), "Writing images"):
        open_image(path).save(folder / "images" / name, compress_level=1)


@lru_cache(maxsize=512)
def _base64(path: str) -> str:
    image, buffer = open_image(path), io.BytesIO()
    image.thumbnail((TSV_IMAGE_SIDE, TSV_IMAGE_SIDE))
    image.save(buffer, "JPEG", quality=95)
    return base64.urlsafe_b64encode(buffer.getvalue()).decode()
