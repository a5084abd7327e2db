"""Reads a predictions file in any of the layouts that tools write."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import polars as pl

from seqa_bench.scoring.tools import LMMS_EVAL_NAMES, holds_questions, is_lmms_eval, reply_column, with_fields_of_tools
from seqa_core.columns import NAMES, all_names, missing_column
from seqa_core.errors import SeqaError
from seqa_core.example import OPTION_LETTERS
from seqa_core.limits import REPLY_CHARACTERS
from seqa_core.questions import LAYOUT_NAMES, Standard, standard_table
from seqa_core.questions.answers import as_number
from seqa_core.questions.prompts import INSTRUCTION
from seqa_core.tables import filled, read_columns, read_table

FORMAT_VERSION = 1
REPLIES = (
    *("prediction", "predictions", "pred", "preds", "predict", "predicted", "prediction_text"),
    *("pred_answer", "pred_ans", "answer_pred", "predicted_answer", "pred_response", "pred_label", "predicted_label"),
    *("response", "responses", "reply", "completion", "filtered_resps", "generated_answer", "generated_text"),
    *("model_answer", "model_output", "model_pred", "model_prediction", "model_response", "output", "outputs"),
    *("actual_output", "llm_answer", "llm_output", "llm_response"),
)
ABOUT_THE_RUN = ("model", "probe", "status", "rule", "sample")
"""Columns that tell how the replies were made, and so stay when the rows are taken from a dataset."""
COLUMNS = {"prediction": (*REPLIES, "text")} | NAMES
COLUMNS |= {
    "row_number": ("doc_id", "index", "idx", "row"),
    "image_id": ("image_id", "image_name", "img_name", "img_id", "image", "image_path", "img_path", "images"),
    "answer_type": (*NAMES["answer_type"], "qtype"),
    "organ": ("organ", "image_organ", "location"),
    "language": ("language", "lang", "q_lang"),
    **{name: (name,) for name in ("variant", "question_type", "modality", "origin", *ABOUT_THE_RUN)},
}
ASKED_TEXTS = ("answer", "question", "options", "other_answers")
FREE_TEXTS = ("prediction", *ASKED_TEXTS)
"""These are kept to the letter. The other columns are labels, which lose their outer spaces."""
NUMBERS = ("id", "group_id", "row_number", "variant")


def read_predictions(path: Path, mapping: Mapping[str, str] | None = None, split: str = "test") -> Standard:
    """The file's columns under our names. It has `prediction`; which others it has depends on the tool.

    Args:
        path: The file.
        mapping: The user's own choice of columns, from our name to theirs.
        split: Chooses the table, in a file with a sheet or a key for each split.
    """
    mapping = dict(mapping or {})
    wanted = all_names(COLUMNS, mapping) | LAYOUT_NAMES | {"format_version", *LMMS_EVAL_NAMES}
    table = _table_of(path, read_columns(path, wanted), split, mapping)
    if "format_version" in table.columns:
        if (table["format_version"].unique().cast(pl.Float64, strict=False) > FORMAT_VERSION).any():
            raise SeqaError(f"{path} was written by a newer release of seqa. Upgrade seqa to score it.")
        if not mapping and (file := _ours(table)):
            return replace(file, table=_tidied(file.table, path))
    if is_lmms_eval(table):
        table = read_table(path, wanted)  # It names a column after each task, and keeps the row's id there.
    table = with_fields_of_tools(table, wanted - set(REPLIES), path)
    if "prediction" not in mapping:
        mapping["prediction"] = reply_column(table, REPLIES, mapping, path)
    if not mapping["prediction"]:
        raise missing_column("prediction", table, COLUMNS, path)
    questions = [*NAMES["question"], "messages"]
    if "text" in table.columns and holds_questions(table["text"]):
        questions.append("text")
    file = standard_table(table, COLUMNS | {"question": questions}, mapping, str(path))
    return replace(file, table=_in_our_terms(_tidied(file.table, path), file.first_number))


def _table_of(path: Path, tables: Mapping[str, pl.DataFrame], split: str, mapping: Mapping[str, str]) -> pl.DataFrame:
    """The one table with replies, among the file's sheets or keys."""
    replies = all_names({"prediction": REPLIES}, {"prediction": mapping.get("prediction", "")})
    names = [name for name, table in tables.items() if replies.intersection(table.columns)] or list(tables)
    if len(names) > 1:
        from seqa_datasets.sources.own_splits import split_named

        names = [name for name in names if split_named(name) == split] or names
    if len(names) > 1:
        raise SeqaError(
            f"{path} holds {len(names)} tables, among them {names[0]!r} and {names[1]!r}. "
            "Save the one to score as a file of its own."
        )
    return tables[names[0]]


def _ours(table: pl.DataFrame) -> Standard | None:
    """Read a file that seqa wrote. Its other columns are the user's, and are never taken for ours.

    The result is `None` if the file is not as we write it. For example, its `options` may be a column of the user's.
    """
    if not {"id", "answer", "prediction"} <= set(table.columns):
        return None
    columns = {name: name for name in COLUMNS if name in table.columns and name not in ("row_number", "language")}
    if organs := [name for name in COLUMNS["organ"] if name in table.columns]:
        columns["organ"] = organs[0]
    lists = pl.col("^(options|other_answers)$").replace("", None).str.json_decode(pl.List(pl.String))
    try:
        rows = table.select(**columns).with_columns(lists)
    except pl.exceptions.PolarsError:
        return None
    is_no_option = ~pl.col("options").list.contains(pl.col("answer")) & (pl.col("answer") != "")
    if "options" in columns and rows.select(is_no_option.any()).item():
        return None
    return Standard(rows, {name: columns[name] for name in ("prediction", "answer")}, [])


def _tidied(table: pl.DataFrame, path: Path) -> pl.DataFrame:
    """Our columns alone, without the spaces and the `.0` that a spreadsheet adds, and without those that are empty."""
    replies = table["prediction"]
    # Bytes are far quicker to count, and a text has at least as many of them as it has characters.
    if (replies.str.len_bytes() > REPLY_CHARACTERS).any() and (replies.str.len_chars() > REPLY_CHARACTERS).any():
        raise SeqaError(f"{path} has a prediction of over {REPLY_CHARACTERS:,} characters, which is the limit.")
    labels = [name for name in COLUMNS if name in table.columns and name not in FREE_TEXTS and filled(table[name])]
    texts = [name for name in ASKED_TEXTS if name in table.columns and table[name].is_not_null().any()]
    table = table.select(
        # A sheet cannot tell an empty reply from a missing one, so neither does any other format.
        pl.when(pl.col("prediction").str.contains(r"\S")).then("prediction"),
        *texts,
        *(_label(table[name]) for name in labels),
    )
    if "sample" in labels:
        is_sample = table["sample"].unique().str.to_lowercase().eq_missing("true").all()
        table = table.with_columns(sample=True) if is_sample else table.drop("sample")
    return table


def _label(column: pl.Series) -> pl.Series:
    column = column.str.strip_chars()
    if column.name in NUMBERS and column.str.ends_with(".0").any():
        column = column.str.replace(r"^(\d+)\.0$", "$1")
    return column.replace("", None) if (column == "").any() else column


def _in_our_terms(table: pl.DataFrame, first_number: int | None) -> pl.DataFrame:
    """Another tool's rows, with no instruction after a question, and no identifier of a patient."""
    if "question" in table.columns and table["question"].str.contains(INSTRUCTION).any():
        table = table.with_columns(pl.col("question").str.replace(rf"(?s)\s*\n\s*{INSTRUCTION}.*", ""))
    if "patient" in table.columns:
        table = table.with_columns(pl.col("patient").rank("dense").cast(pl.String))
    if first_number is not None and "options" in table.columns:
        # Where the references are the options' numbers, so are the replies.
        numbers = {reply: as_number(reply) for reply in table["prediction"].unique().drop_nulls()}
        letters = dict(enumerate(OPTION_LETTERS, first_number))
        as_letters = {reply: letters[number] for reply, number in numbers.items() if number in letters}
        reply = pl.col("prediction")
        table = table.with_columns(
            pl.when(pl.col("options").is_null()).then(reply).otherwise(reply.replace(as_letters))
        )
    return table
