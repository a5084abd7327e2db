"""Evaluation rows that train already holds, in whole or in part."""

import polars as pl

_IDLE_WORDS = "a an the is are was were do does can there this these of in on at to any s patient image picture present"
SIMILAR = 0.5
"""The overlap (Jaccard) of content words from which two questions count as one, reworded."""


def leaks(train: pl.DataFrame, rows: pl.DataFrame) -> dict[str, int]:
    """Counts of `rows`. Both tables have `content`, `key` and `truth`: the image, question and answer as compared."""

    def sharing(*columns: str) -> int:
        return rows.join(train, on=columns, how="semi").height

    pair = ["content", "truth"]
    others = rows.select(*pair, "id", "key", "answer_type").join(train.select(*pair, other="key").unique(), on=pair)
    others = others.filter(pl.col("key") != pl.col("other"))
    one, other = (pl.col(name).str.split(" ").list.set_difference(_IDLE_WORDS.split()) for name in ("key", "other"))
    overlap = one.list.set_intersection(other).list.len() / one.list.set_union(other).list.len().clip(1)
    return {
        "same_image": sharing("content"),
        "same_question": sharing("key"),
        "same_image_and_question": sharing("content", "key"),
        # Two unrelated questions on one image are often both answered "yes", so closed ones must also read alike.
        "same_image_and_open_answer": others.filter(answer_type="open")["id"].n_unique(),
        "same_image_and_answer_reworded": others.filter(overlap >= SIMILAR)["id"].n_unique(),
    }
