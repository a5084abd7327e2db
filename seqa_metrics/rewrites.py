"""How far each rewrite is from its original, and whether it got another answer."""

from typing import Any

import polars as pl

IS_ORIGINAL = pl.col("variant").cast(pl.String) == "0"
MAX_ROWS = 100_000
"""Of a larger table, a fixed sample of whole groups with about this many rows is compared."""
NEAR_OVERLAP = 0.6
MIDDLE_OVERLAP = 0.3
DISTANCES = ("holds the original", "near", "middle", "far")
"""The bands of distance, nearest first."""
MAX_VERBATIM_SHARE = 0.5
MAX_MEAN_OVERLAP = 0.8
"""Beyond either of these, the rewrites are too close to their originals to show robustness."""


def rewrites_of(rows: pl.DataFrame) -> pl.DataFrame:
    """The graded rows that reword an original in the table, with `changed`: whether the answer differs from it.

    Where the rows have questions, they also get `overlap` (the Jaccard index of the two sets of words), `verbatim`
    (whether the rewrite holds the whole original) and `distance` (one of `DISTANCES`).
    """
    if rows.height > MAX_ROWS:
        rows = rows.filter(pl.col("group_ids").hash() % rows.height < MAX_ROWS)
    compared = ["vote", "truth"]
    if "questions" in rows.columns:
        rows = rows.with_columns(wording=_wording(pl.col("questions")))
        compared.append("wording")
    originals = rows.filter(IS_ORIGINAL).unique("group_ids", keep="first").select("group_ids", *compared)
    rewrites = rows.filter(~IS_ORIGINAL).join(originals, on="group_ids", suffix="_before")
    rewrites = rewrites.filter(pl.col("truth") == pl.col("truth_before"))
    rewrites = rewrites.with_columns(changed=(pl.col("vote") != pl.col("vote_before")).fill_null(True))
    return _with_distances(rewrites) if "wording" in compared else rewrites


def distance_summary(rewrites: pl.DataFrame) -> dict[str, Any]:
    """The mean `overlap`, the `verbatim` share, and whether the rewrites are `too_close` to show anything."""
    overlap, verbatim = rewrites.select(pl.col("overlap", "verbatim").mean()).row(0)
    too_close = verbatim > MAX_VERBATIM_SHARE or overlap > MAX_MEAN_OVERLAP
    return {"overlap": overlap, "verbatim": verbatim, "too_close": too_close}


def _wording(question: pl.Expr) -> pl.Expr:
    """The words in lower case, each between two spaces."""
    return pl.format(" {} ", question.fill_null("").str.to_lowercase()).str.replace_all(r"\W{2,}|[^\w ]", " ")


def _with_distances(rewrites: pl.DataFrame) -> pl.DataFrame:
    after, before = pl.col("wording"), pl.col("wording_before")
    words_after = after.str.strip_chars().str.split(" ")
    words_before = before.str.strip_chars().str.split(" ")
    shared, either = words_after.list.set_intersection(words_before), words_after.list.set_union(words_before)
    rewrites = rewrites.with_columns(
        overlap=shared.list.len() / either.list.len(), verbatim=after.str.contains(before, literal=True)
    )
    holds_the_original, near, middle, far = map(pl.lit, DISTANCES)
    distance = (
        pl.when("verbatim")
        .then(holds_the_original)
        .when(pl.col("overlap") >= NEAR_OVERLAP)
        .then(near)
        .when(pl.col("overlap") >= MIDDLE_OVERLAP)
        .then(middle)
        .otherwise(far)
    )
    return rewrites.with_columns(distance=distance)
