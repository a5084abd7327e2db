"""Completes a source's rows to the row schema, and checks them."""

import polars as pl

from seqa_core.errors import SeqaError
from seqa_core.example import OPTION_LETTERS
from seqa_core.limits import TEXT_CHARACTERS
from seqa_core.rows import COLUMNS, OPTIONAL_COLUMNS, YES_OR_NO, answer_type, question_type


def _with_nulls_for_empty(rows: pl.DataFrame) -> pl.DataFrame:
    """In the optional columns, an empty list or text becomes null, and a column of nulls is dropped."""
    for name in OPTIONAL_COLUMNS:
        if name not in rows.columns:
            continue
        if rows.schema[name] == pl.String:
            rows = rows.with_columns(pl.col(name).replace("", None))
        elif isinstance(rows.schema[name], pl.List):
            items = pl.col(name).cast(pl.List(pl.String)).list.drop_nulls()
            rows = rows.with_columns(pl.when(items.list.len() > 0).then(items))
        if rows[name].is_null().all():
            rows = rows.drop(name)
    return rows


def completed(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows with every column of the schema, in the schema's order. What a source leaves out gets its default."""
    rows = _with_nulls_for_empty(rows)
    kind = question_type(pl.col("question").sort_by("variant").first().over("group_id"))
    if "options" in rows.columns:
        # "The mass lies in the" has no question word, but with options it is no yes/no question either.
        is_yes_or_no = pl.element().str.contains(YES_OR_NO)
        is_choice = (kind == "yes/no") & ~pl.col("options").list.eval(is_yes_or_no).list.any()
        kind = pl.when(is_choice).then(pl.lit("choice")).otherwise(kind)
    defaults = {
        "group_id": pl.col("id"),
        # The row that the group is named after comes first, and the others follow in their order.
        "variant": (pl.col("id") != pl.col("group_id")).rank("ordinal").over("group_id") - 1,
        "answer_type": pl.lit(None, pl.String),
        "question_type": kind,
        "origin": pl.when(pl.col("variant") == 0).then(pl.lit("original")).otherwise(pl.lit("human")),
    }
    for name, default in defaults.items():  # In this order: each may need those before it.
        if name not in rows.columns:
            rows = rows.with_columns(default.alias(name))
        elif name == "variant":
            rows = rows.with_columns(pl.col(name).cast(pl.Int32, strict=False))
        elif (rows[name].fill_null("") == "").any():
            rows = rows.with_columns(pl.col(name).replace("", None).fill_null(default))
    rows = rows.with_columns(
        (pl.col("variant") - pl.col("variant").min().over("group_id")).cast(pl.Int32),
        pl.col("answer").fill_null(""),
        answer_type(pl.col("answer_type")),
        # A group goes by the id of its original.
        pl.col("id").sort_by("variant").first().over("group_id").alias("group_id"),
    )
    if "options" in rows.columns:
        closed = pl.when(pl.col("options").is_not_null()).then(pl.lit("closed"))
        rows = rows.with_columns(answer_type=closed.otherwise("answer_type"))
    # In a dataset folder, `datasets` would take such a column for more images.
    rows = rows.rename({name: f"{name}_text" for name in rows.columns if name.endswith(("file_name", "file_names"))})
    ours = [*COLUMNS, *(name for name in OPTIONAL_COLUMNS if name in rows.columns)]
    return rows.select(*ours, pl.exclude(*ours, "split"), "split")


def check_rows(name: str, rows: pl.DataFrame) -> None:
    """Refuse the dataset `name` if a row breaks the schema, and say which row."""
    faults = {
        "has no id": pl.col("id").fill_null("") == "",
        "shares its id with another row": pl.col("id").is_duplicated(),
        f"has a question or answer of over {TEXT_CHARACTERS:,} characters": (
            pl.max_horizontal(pl.col("question", "answer").str.len_chars()) > TEXT_CHARACTERS
        ),
        "has no question": pl.col("question").fill_null("").str.strip_chars() == "",
        "has an answer type that is neither open nor closed": (
            ~pl.col("answer_type").fill_null("").is_in(["open", "closed"])
        ),
        "has no whole number as its variant": pl.col("variant").is_null(),
    }
    for column in ("options", "other_answers"):
        if column in rows.columns:
            longest = pl.col(column).list.eval(pl.element().str.len_chars()).list.max()
            faults[f"has a text of over {TEXT_CHARACTERS:,} characters among its {column}"] = longest > TEXT_CHARACTERS
    if "options" in rows.columns:
        faults["has only one option"] = pl.col("options").list.len() == 1
        faults[f"has over {len(OPTION_LETTERS)} options"] = pl.col("options").list.len() > len(OPTION_LETTERS)
        is_an_option = pl.col("options").list.contains(pl.col("answer"))
        faults["has an answer that is none of its options"] = (pl.col("answer") != "") & ~is_an_option
    numbered = rows.with_columns(_row=pl.int_range(1, pl.len() + 1).over("split"))
    for fault, condition in faults.items():
        faulty = numbered.filter(condition)
        if faulty.height:
            row = faulty.row(0, named=True)
            if "source_row" in row:
                raise SeqaError(f"{name}: data row {row['source_row']}, in the {row['split']} split, {fault}.")
            raise SeqaError(f"{name}: row {row['_row']} of the {row['split']} split (id {row['id']!r}) {fault}.")
