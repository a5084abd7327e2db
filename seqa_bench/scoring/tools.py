"""What is particular to other tools' predictions files: where the reply is, and fields kept inside others."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from seqa_core.columns import NAMES, candidates
from seqa_core.errors import SeqaError
from seqa_core.questions.conversations import exchanges
from seqa_core.tables import as_text, column_name, filled, nested_value, text_table

LMMS_EVAL_NAMES = ("doc", "doc_id", "filtered_resps")
_LMMS_EVAL_FACTS = ("id", "answer_type", "question_type", "modality", "language")
_IMAGE_NAMES = ("image", "images", "image_id", "image_path", "image_name")


def is_lmms_eval(table: pl.DataFrame) -> bool:
    """Whether lmms-eval wrote the table."""
    return "doc_id" in table.columns and "filtered_resps" in table.columns


def with_fields_of_tools(table: pl.DataFrame, wanted: Collection[str], path: Path) -> pl.DataFrame:
    """The table with the `wanted` fields that lmms-eval and ms-swift keep inside others as columns of their own."""
    if "doc" in table.columns:  # Before 0.4, lmms-eval kept the dataset's row.
        fields = set(wanted)
        if "target" in table.columns:  # That is the reference, so the row's own must not rival it.
            fields -= set(NAMES["answer"])
        table = _with_fields(table, "doc", fields)
    if is_lmms_eval(table):
        for name in [name for name in table.columns if name not in wanted]:
            table = _with_fields(table, name, _LMMS_EVAL_FACTS)
    if "filtered_resps" in table.columns:
        table = _with_each(table, "filtered_resps", lambda cell: _first_reply(cell, path))
    if "messages" in table.columns:
        table = _with_each(table, "messages", _last_question)
    if "images" in table.columns:
        table = _with_each(table, "images", _first_image)
    return table


def reply_column(table: pl.DataFrame, replies: Sequence[str], mapping: Mapping[str, str], path: Path) -> str:
    """The column of the model's replies, or "" if there is none. One that may hold something else is refused."""
    found = candidates(table, replies, mapping)
    answers = candidates(table, NAMES["answer"], mapping)
    has_reference = bool(answers or mapping.get("answer"))
    if found and found[0] != "prediction":
        rivals = [other for other in found[1:] if not table[other].equals(table[found[0]])]
        if rivals:
            raise SeqaError(f"{path} has both {found[0]} and {rivals[0]}. Choose with --column prediction=NAME.")
    if found == ["output"] and "instruction" in table.columns and not has_reference:
        raise _question_file(path, "output", "reference answers, as in training data")
    if found:
        return found[0]
    if candidates(table, ["text"], mapping):
        if _is_llava_reply(table, has_reference):
            return "text"
        raise _question_file(path, "text", "questions")
    # M2I2, MUMC and BiomedGPT write an id and their own answer, and nothing else.
    if table.width == 2 and answers == ["answer"] and set(table.columns) & set(NAMES["id"]):
        return "answer"
    return ""


def holds_questions(column: pl.Series) -> bool:
    """Whether most of a column's cells ask something."""
    return column.str.contains(r"\?\s*(\n|$)|<image>").sum() > len(column) / 2


def _question_file(path: Path, column: str, content: str) -> SeqaError:
    return SeqaError(
        f"{path} has no predictions: its {column} column seems to hold {content}. "
        f"Score the file that the model wrote, or say --column prediction={column} if these are its replies."
    )


def _is_llava_reply(table: pl.DataFrame, has_reference: bool) -> bool:
    """LLaVA calls the question `text` in its question files, and the reply `text` in its answer files."""
    names = set(table.columns)
    if names & {"answer_id", "model_id"} or ("prompt" in names and not has_reference):
        return True
    if holds_questions(table["text"]):
        return False
    has_question = any(filled(table[name]) for name in names.intersection(NAMES["question"]))
    return has_question or not (has_reference and names.intersection(_IMAGE_NAMES))


def _with_each(table: pl.DataFrame, name: str, change: Callable[[str], str | None]) -> pl.DataFrame:
    return table.with_columns(pl.Series(name, [cell and change(cell) for cell in table[name]], pl.String))


def _with_fields(table: pl.DataFrame, name: str, wanted: Collection[str]) -> pl.DataFrame:
    """The table with the `wanted` fields of a column of objects, other than those that it has already."""

    def fields(cell: str | None) -> dict[str, Any]:
        value = nested_value(cell or "")
        return {column_name(key): item for key, item in value.items()} if isinstance(value, dict) else {}

    def new(found: Collection[str]) -> list[str]:
        return [field for field in found if field in wanted and field not in table.columns]

    if not new(fields(table[name][0])):
        return table
    objects = [fields(cell) for cell in table[name]]
    names = new(dict.fromkeys(field for each in objects for field in each))
    return table.hstack(text_table(name, ((field, [each.get(field) for each in objects]) for field in names)))


def _first_reply(cell: str, path: Path) -> str | None:
    """lmms-eval may wrap a reply in a list, or two."""
    value = nested_value(cell)
    if not isinstance(value, list):
        return cell
    if len(value) > 1 and all(isinstance(item, list) for item in value):
        raise SeqaError(f"{path} holds a likelihood for each option, and no replies. Run a task that generates them.")
    while isinstance(value, list):
        value = value[0] if value else None
    return as_text(value)


def _last_question(cell: str) -> str | None:
    """ms-swift ends a conversation with the model's own reply, so only its question is taken."""
    found = exchanges(cell)
    return found[-1].question if found else None


def _first_image(cell: str) -> str | None:
    value = nested_value(cell)
    if isinstance(value, list):
        value = value[0] if value else None
    return as_text(value.get("path") if isinstance(value, dict) else value)
