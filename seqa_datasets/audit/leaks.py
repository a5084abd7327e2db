"""Rows of one split that another split already holds, in whole or in part."""

import polars as pl

_FILLER_WORDS = (
    "a an the is are was were do does can there this these of in on at to any s patient image picture present"
)
SIMILAR = 0.5
"""The overlap (Jaccard) of content words from which two questions count as one, reworded."""
_OPTION_LETTER = r"(?i)^\W*(<answer>)?\W*[a-j]\W*(</answer>)?\W*$"


def leaks(seen: pl.DataFrame, rows: pl.DataFrame) -> dict[str, int]:
    """How many of `rows` have each kind of overlap with `seen`.

    Both tables have the forms in which things are compared: `pictures` and `truths` list a row's images and accepted
    answers, and `key` is its question.
    """
    seen, rows = (table.with_columns(shown=pl.col("pictures").list.sort().list.join(" ")) for table in (seen, rows))
    pair = ["shown", "truth"]
    answered = rows.with_columns(truth="truths").explode("truth").select(*pair, "id", "key", "answer", "answer_type")
    known = seen.select("shown", truth="truths", other="key").explode("truth").unique()
    reworded = answered.join(known, on=pair).filter(pl.col("key") != pl.col("other"))
    one, other = (pl.col(name).str.split(" ").list.set_difference(_FILLER_WORDS.split()) for name in ("key", "other"))
    overlap = one.list.set_intersection(other).list.len() / one.list.set_union(other).list.len().clip(1)
    # Two unrelated questions on one image are often both answered "yes", or "A", so those must also read alike.
    is_open = (pl.col("answer_type") == "open") & ~pl.col("answer").str.contains(_OPTION_LETTER)
    return {
        "same_image": rows_sharing(seen, rows, "pictures").height,
        "same_question": rows.join(seen, on="key", how="semi").height,
        "same_image_and_question": rows.join(seen, on=["shown", "key"], how="semi").height,
        "same_image_and_open_answer": reworded.filter(is_open)["id"].n_unique(),
        "same_image_and_answer_reworded": reworded.filter(overlap >= SIMILAR)["id"].n_unique(),
    }


def rows_sharing(seen: pl.DataFrame, rows: pl.DataFrame, column: str) -> pl.DataFrame:
    """Those of `rows` whose list in `column` has an item that any row of `seen` has there."""
    shared = rows.select("id", column).explode(column).join(seen.select(column).explode(column), on=column, how="semi")
    return rows.join(shared, on="id", how="semi")
