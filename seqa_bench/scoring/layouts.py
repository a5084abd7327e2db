"""Reads a predictions file in any of the layouts that tools write."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import orjson
import polars as pl

from seqa_core.columns import NAMES, all_names, standard_columns
from seqa_core.errors import SeqaError
from seqa_core.large_tables import read_columns
from seqa_core.limits import REPLY_CHARACTERS
from seqa_core.tables import as_text, column_name

FORMAT_VERSION = 1
REPLIES = (
    "prediction",
    "pred_answer",
    "predicted_answer",
    "pred",
    "predictions",
    "predicted",
    "response",
    "filtered_resps",
    "model_answer",
    "model_output",
    "generated_answer",
    "output",
    "text",
)
COLUMNS = NAMES | {
    "prediction": REPLIES,
    "row_number": ("doc_id", "index", "idx", "row"),
    "image_id": ("image_id", "image_name", "img_name", "image", "image_path"),
    "answer_type": (*NAMES["answer_type"], "qtype"),
    "organ": ("organ", "image_organ", "location"),
    **{name: (name,) for name in ("variant", "question_type", "modality", "doc", "format_version")},
}


def read_predictions(path: Path, mapping: Mapping[str, str] | None = None) -> pl.DataFrame:
    """The file's columns under our names. It has `prediction`; which others it has depends on the tool."""
    mapping = dict(mapping or {})
    table = read_columns(path, all_names(COLUMNS, mapping))
    if "prediction" not in mapping:
        # M2I2, MUMC and BiomedGPT write an id and their own answer, and nothing else.
        if table.width == 2 and "answer" in table.columns and set(table.columns) & set(NAMES["id"]):
            mapping["prediction"] = "answer"
        elif len(rivals := [name for name in REPLIES[:-1] if name in table.columns]) > 1 and rivals[0] != "prediction":
            raise SeqaError(f"{path} has both {' and '.join(rivals)}. Choose with --column prediction=NAME.")
    if "doc" in table.columns:
        table = _with_documents(table)
    if "filtered_resps" in table.columns:
        table = table.with_columns(pl.col("filtered_resps").map_elements(_first_reply, pl.String))
    table = standard_columns(table, COLUMNS, mapping, ["prediction"], path)
    if "format_version" in table.columns and (table["format_version"].cast(int, strict=False) > FORMAT_VERSION).any():
        raise SeqaError(f"{path} was written by a newer release of seqa. Upgrade seqa to score it.")
    table = table.select(name for name in COLUMNS if name in table.columns and name != "format_version")
    if (table["prediction"].str.len_chars() > REPLY_CHARACTERS).any():
        raise SeqaError(f"{path} has a prediction of over {REPLY_CHARACTERS:,} characters, which is the limit.")
    labels = [name for name in table.columns if name not in ("prediction", "answer", "question")]
    table = table.with_columns(pl.col(labels).str.strip_chars().replace("", None))
    table = table.drop(name for name in labels if table[name].null_count() == table.height)
    # A sheet cannot tell an empty reply from a missing one, so neither does any other format.
    reply = pl.when(pl.col("prediction").str.contains(r"\S")).then("prediction")
    numbers = [name for name in ("id", "group_id", "row_number", "variant") if name in table.columns]
    return table.with_columns(reply, pl.col(numbers).str.strip_suffix(".0"))


def _with_documents(table: pl.DataFrame) -> pl.DataFrame:
    """lmms-eval keeps the dataset's own row in `doc`."""
    try:
        documents = [{column_name(k): v for k, v in orjson.loads(doc or "{}").items()} for doc in table["doc"]]
    except (orjson.JSONDecodeError, AttributeError):
        return table.drop("doc")
    names = {name for document in documents for name in document} & all_names(COLUMNS, {}) - {*table.columns, *REPLIES}
    return table.drop("doc").with_columns(
        pl.Series(name, [as_text(document.get(name)) for document in documents], pl.String) for name in sorted(names)
    )


def _first_reply(cell: str) -> str | None:
    """lmms-eval wraps a reply in a list, or two."""
    with suppress(orjson.JSONDecodeError):
        if isinstance(value := orjson.loads(cell), list):
            while isinstance(value, list):
                value = value[0] if value else None
            return as_text(value)
    return cell
