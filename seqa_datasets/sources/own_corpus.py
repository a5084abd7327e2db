"""Turns the rows of a user's own tables into a dataset that identifies nobody.

This is the one place where that is done. Whatever is written or sent later is made from its result.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

import polars as pl

from seqa_core.cache import digest
from seqa_core.notes import log
from seqa_datasets.corpus import About, Corpus, SourceNames
from seqa_datasets.sources.clean_images import with_clean_images
from seqa_datasets.sources.own_columns import EVERYTHING, kept_columns, without_private_columns
from seqa_datasets.sources.own_splits import automatic_splits, given_splits
from seqa_datasets.sources.patients import pseudonyms

NAME_DIGITS = 8


def own_corpus(name: str, rows: pl.DataFrame, *, keep: Sequence[str] = (), credit: str | None = None) -> Corpus:
    """Make a dataset with ids, pseudonyms, splits and images of its own.

    Args:
        name: The table's name. It may identify, so it is used only in messages, unless it is a name on the Hub.
        rows: Text columns under our names, with `image` as a path, and the user's other columns. `source_file` and
            `source_row` say where each row was read; without them the rows are taken to be one table.
        keep: Columns to carry along although they may identify. `id` keeps the user's ids, and `*` everything.
        credit: For a dataset from the Hub, a sentence that says so.

    Returns:
        The dataset. Its `source` has the names that the user's files use, and is never written.

    Example:
        `own_corpus("ward-7", pl.DataFrame({"image": ["a.dcm"], "question": ["Is it a CT?"], "answer": ["yes"]}))`
    """
    kept = kept_columns(keep, rows.columns)
    rows = with_clean_images(without_private_columns(rows, kept))
    if "frame" not in kept:
        rows = rows.drop("frame", strict=False)
    rows = _with_image_ids(rows)
    rows = rows.with_columns(pseudonyms(rows))
    notes = []
    names_splits = "split" in rows.columns
    if names_splits:
        rows = rows.with_columns(split=given_splits(name, rows))
    else:
        rows = rows.with_columns(split=automatic_splits(name, rows))
        notes.append(f"Split 70 / 10 / 20 by {'image content' if rows['patient'].is_null().all() else 'patient'}.")
        log.info(f"The table {name} names no splits. {notes[0]}")
    rows = _with_ids(_with_source_rows(rows), kept)
    if "image_id" in kept:
        rows = rows.with_columns(image_id="_source_image_id")
    if EVERYTHING in keep:
        rows = rows.drop("source_row")

    about = About(name, "A visual question answering dataset.", credit or "No source was stated.", "unknown", (*notes,))
    parts = rows.drop("_file_contents", "_file_patient").partition_by("split", as_dict=True)
    corpus = Corpus.from_splits(about, {str(split): part for (split,), part in parts.items()}, check_images=False)
    if spanning := corpus.patients_spanning_splits():
        log.warning(f"{len(spanning)} patients of {name} are in several splits, which flatters a model's scores.")
    if not credit and EVERYTHING not in keep:
        about = replace(about, name=_name_from_content(corpus.rows))
    source_ids = corpus.rows.select("id", source_id="_source_id", source_image_id="_source_image_id")
    source = SourceNames(name, source_ids, names_splits)
    return Corpus(about, corpus.rows.drop("_source_id", "_source_image_id"), source=source)


def _name_from_content(rows: pl.DataFrame) -> str:
    """A name that changes with the rows and their order.

    An export hashes the name into each id, so the results for another table are never taken for this one's.
    """
    return f"own-{digest(rows.select('split', 'image_id', 'question').rows())[:NAME_DIGITS]}"


def _with_image_ids(rows: pl.DataFrame) -> pl.DataFrame:
    source_id = pl.col("_file_contents").list.first()
    if "image_id" in rows.columns:
        source_id = pl.col("image_id").replace("", None).fill_null(source_id)
    return rows.with_columns(_source_image_id=source_id, image_id=pl.col("image").str.extract(r"(\w+)$"))


def _with_source_rows(rows: pl.DataFrame) -> pl.DataFrame:
    """`source_row` is a row's number in its table. Where a split has several tables, the table's number leads."""
    number = pl.col("source_row").cast(pl.Int64) if "source_row" in rows.columns else pl.int_range(1, pl.len() + 1)
    label = number.cast(pl.String)
    if "source_file" in rows.columns:
        rows = rows.with_columns(_table=pl.col("source_file").is_first_distinct().cum_sum().over("split"))
        table = pl.col("_table").first().over("split", "source_file")
        has_several_tables = pl.col("_table").max().over("split") > 1
        label = pl.when(has_several_tables).then(pl.format("{}:{}", table, number)).otherwise(label)
    return rows.with_columns(source_row=label).drop("source_file", "_table", strict=False)


def _with_ids(rows: pl.DataFrame, kept: Collection[str]) -> pl.DataFrame:
    """The rows with our ids, which number each split's rows from 0.

    `_source_id` has the user's id wherever that names one row, and ours elsewhere.
    """
    for name in ("id", "group_id"):
        given = pl.col(name).replace("", None) if name in rows.columns else pl.lit(None, pl.String)
        rows = rows.with_columns(given.alias(name))
    if "id" in kept and _is_repeated(rows, "id", "split"):
        rows = rows.with_columns(source_id="id")
    if _is_repeated(rows, "id") and not _is_repeated(rows, "id", "split"):  # Each split counts for itself.
        rows = rows.with_columns(pl.format("{}-{}", "split", name).alias(name) for name in ("id", "group_id"))
    usable_id = pl.when(pl.col("id").is_unique()).then("id")

    # A rewrite that `augment` made is not counted: its id follows its original's.
    variant = pl.col("variant") if "variant" in rows.columns else pl.lit(None, pl.String)
    rewrite_id = pl.format("{}#{}", "group_id", variant)
    is_rewrite = (pl.col("id") == rewrite_id) & pl.col("group_id").is_in(usable_id.implode())
    rows = rows.with_columns(_usable_id=usable_id, _is_rewrite=is_rewrite.fill_null(False))
    new_id = pl.format("{}-{}", "split", (~pl.col("_is_rewrite")).cum_sum().over("split").cast(pl.Int64) - 1)
    if "id" in kept:
        new_id = pl.col("_usable_id").fill_null(new_id)
    rows = rows.with_columns(id=new_id)

    # A group that bears a row's id follows that row. `Corpus` later names each group after its original.
    named = rows.drop_nulls("_usable_id")
    other_group = pl.format("group {}", "group_id")
    rows = rows.with_columns(pl.col("group_id").replace_strict(named["_usable_id"], named["id"], default=other_group))
    rows = rows.with_columns(id=pl.when("_is_rewrite").then(rewrite_id).otherwise("id"))
    rows = rows.with_columns(_source_id=pl.col("_usable_id").fill_null(pl.col("id")))
    return rows.drop("_usable_id", "_is_rewrite")


def _is_repeated(rows: pl.DataFrame, *columns: str) -> bool:
    return bool(rows.select(columns).drop_nulls().is_duplicated().any())
