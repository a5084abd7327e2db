"""Datasets in the formats that other projects' loaders read."""

import base64
import io
import json
import pickle
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import polars as pl

from seqa_bench.export_ids import export_ids
from seqa_core.errors import SeqaError, choose
from seqa_core.example import OPTION_LETTERS, Example
from seqa_core.images import open_image
from seqa_core.notes import log, progress
from seqa_core.rows import has_several_images
from seqa_core.threads import in_threads
from seqa_core.writes import replacing_folder
from seqa_datasets import Corpus, shareable

TSV_IMAGE_SIDE = 512
"""BiomedGPT's files repeat the image in every row, and its loader shrinks it further."""
RANKED_ANSWERS = 128
"""M2I2 and MUMC rank this many answers (`k_test`), and fail on a shorter list."""
M2I2_TRAINING_WORDS = 30
TSV_JPEG_QUALITY = 95
TSV_IMAGES_REMEMBERED = 512
FASTEST_PNG_COMPRESSION = 1
OLD_PICKLE_PROTOCOL = 2
"""Every Python that these projects run on can read it."""


def export(corpus: Corpus, tool: str, out: Path) -> None:
    """Write a dataset as another project's loader reads it, with one file for each split.

    Args:
        corpus: The dataset. Options are written into the question. Rows with several images are refused.
        tool: `m2i2`, `mumc`, `biomedgpt` or `llava-med`.
        out: The folder to write.

    Example:
        `export(seqa_datasets.read("demo"), "llava-med", Path("export"))`
    """
    write = choose("format", tool.lower(), WRITERS)
    if has_several_images(corpus.rows):
        several = corpus.rows["more_images"].count()
        raise SeqaError(
            f"The {tool} format holds one image for each question, and {several} rows have several. "
            "Remove those rows, or join each one's images into one picture."
        )
    corpus = shareable(corpus)
    with replacing_folder(out, "export", {"dataset": corpus.about.name, "tool": tool.lower()}) as draft:
        rows = corpus.rows.with_columns(
            qid=export_ids(corpus.about.name, corpus.rows["id"]),
            image_name=pl.col("image").replace_strict(corpus.image_digests) + ".png",
        )
        write(_with_options_in_question(rows), draft)


def _write_m2i2(rows: pl.DataFrame, folder: Path) -> None:
    """M2I2's VQA-RAD evaluation keeps only `freeform` rows, so every row is marked as one."""
    _note_other_answers(rows)
    if "options" in rows.columns:
        log.warning(
            "This format has no options. They follow the question, which the project cuts at "
            f"{M2I2_TRAINING_WORDS} words in training, and the model may answer with another row's option."
        )
    _write_images(rows, folder)
    columns = ("qid", "image_name", "question", "answer", pl.col("answer_type").str.to_uppercase(), "question_type")
    for (split,), part in rows.group_by("split"):
        records = part.select(*columns, phrase_type=pl.lit("freeform"))
        _write_json(folder / f"{split}.json", records.iter_rows(named=True))
    answers = _answer_list(rows)
    # Repeats fill a short list, so that the model can give no answer that it could not give before.
    if len(answers) < RANKED_ANSWERS:
        answers = list(islice(cycle(answers), RANKED_ANSWERS))
    _write_json(folder / "answer_list.json", answers)


def _write_biomedgpt(rows: pl.DataFrame, folder: Path) -> None:
    rows = rows.with_columns(_as_tsv_field(pl.col("question", "answer")))
    for name in ("options", "other_answers"):
        if name in rows.columns:
            rows = rows.with_columns(pl.col(name).list.eval(_as_tsv_field(pl.element())))
    for (split,), part in rows.group_by("split"):
        with (folder / f"{split}.tsv").open("w", encoding="utf-8", newline="\n") as file:
            for row in progress(part.iter_rows(named=True), f"Writing {split}", part.height):
                file.write(_tsv_line(row))
    _base64.cache_clear()
    labels = {answer: label for label, answer in enumerate(_answer_list(rows))}
    # Its loader takes no other kind of file than a pickle.
    (folder / "ans2label.pkl").write_bytes(pickle.dumps(labels, protocol=OLD_PICKLE_PROTOCOL))


def _write_llava_med(rows: pl.DataFrame, folder: Path) -> None:
    _note_other_answers(rows)
    _write_images(rows, folder)
    for (split,), part in rows.group_by("split"):
        lines = part.select(question_id="qid", image="image_name", text="question").iter_rows(named=True)
        with (folder / f"{split}.jsonl").open("w", encoding="ascii", newline="\n") as file:
            file.writelines(json.dumps(line) + "\n" for line in lines)
    training_rows = rows.filter(split="train").iter_rows(named=True)
    _write_json(folder / "train.json", map(_conversation, training_rows))


WRITERS: dict[str, Callable[[pl.DataFrame, Path], None]] = {
    "m2i2": _write_m2i2,
    "mumc": _write_m2i2,
    "biomedgpt": _write_biomedgpt,
    "llava-med": _write_llava_med,
}


def _tsv_line(row: dict[str, Any]) -> str:
    """BiomedGPT's six fields. Each accepted answer is written after a confidence of 1."""
    image_id = row["image_name"].removesuffix(".png")
    accepted = [row["answer"], *(row.get("other_answers") or ())]
    answers = "&&".join(f"1|!+{answer}" for answer in accepted)
    detected_objects = ""
    fields = [str(row["qid"]), image_id, row["question"], answers, detected_objects, _base64(row["image"])]
    return "\t".join(fields) + "\n"


def _conversation(row: dict[str, Any]) -> dict[str, Any]:
    """A training row as LLaVA-Med's trainer reads it."""
    question, answer = row["question"], row["answer"]
    if answer in (row.get("options") or ()):
        answer = f"{OPTION_LETTERS[row['options'].index(answer)]}. {answer}"
    # The trainer would take the token in the text for a second image.
    question, answer = (text.replace("<image>", "< image>") for text in (question, answer))
    turns = [{"from": "human", "value": f"<image>\n{question}"}, {"from": "gpt", "value": answer}]
    return {"id": row["qid"], "image": row["image_name"], "conversations": turns}


def _with_options_in_question(rows: pl.DataFrame) -> pl.DataFrame:
    if "options" not in rows.columns:
        return rows
    asked = rows.select("question", "options").iter_rows()
    return rows.with_columns(
        question=pl.Series([Example((), text, tuple(options or ())).text for text, options in asked])
    )


def _note_other_answers(rows: pl.DataFrame) -> None:
    if "other_answers" in rows.columns:
        log.warning("This format holds one answer for each question. `seqa score --data` still accepts the others.")


def _as_tsv_field(text: pl.Expr) -> pl.Expr:
    """Tabs and line breaks end a field, `&&` separates answers and `|!+` ends a confidence: none may be in the text."""
    one_line = text.str.replace_all(r"[\s\x00-\x1f]+", " ").str.strip_chars()
    return one_line.str.replace_all("&&+", "&").str.replace_all("|!+", "| !+", literal=True)


def _answer_list(rows: pl.DataFrame) -> list[str]:
    """The training answers, and the options of every split. Options come with the question, so they leak nothing."""
    answers = set(rows.filter(split="train")["answer"])
    if "options" in rows.columns:
        answers.update(rows["options"].explode().drop_nulls())
    answers.discard("")
    if not answers:
        log.warning("The answer list is empty, as there is no train split. Use that of the data that you trained on.")
    return sorted(answers)


def _write_json(path: Path, items: Iterable[object]) -> None:
    """Write a list item by item, to spare memory. It is ASCII, as the loaders open it in the platform's encoding."""
    with path.open("w", encoding="ascii") as file:
        file.write("[")
        for number, item in enumerate(items):
            if number:
                file.write(", ")
            file.write(json.dumps(item))
        file.write("]")


def _write_images(rows: pl.DataFrame, folder: Path) -> None:
    """They are saved as upright 8-bit RGB, because the loaders would clip a 16-bit image and ignore its EXIF turn."""
    (folder / "images").mkdir()
    sources = dict(rows.select("image_name", "image").unique("image_name").rows())

    def write(name: str) -> None:
        open_image(sources[name]).save(folder / "images" / name, compress_level=FASTEST_PNG_COMPRESSION)

    in_threads(write, sources, "Writing images")


@lru_cache(maxsize=TSV_IMAGES_REMEMBERED)
def _base64(path: str) -> str:
    image, buffer = open_image(path), io.BytesIO()
    image.thumbnail((TSV_IMAGE_SIDE, TSV_IMAGE_SIDE))
    image.save(buffer, "JPEG", quality=TSV_JPEG_QUALITY)
    return base64.urlsafe_b64encode(buffer.getvalue()).decode()
