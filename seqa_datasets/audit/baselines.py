"""Rules that answer without the image."""

import polars as pl

from seqa_core.rows import question_keys
from seqa_metrics.normalization import normalize_answers


def blind_predictions(train: pl.DataFrame, rows: pl.DataFrame) -> dict[str, pl.Series]:
    """Each rule's answers to `rows`, learned from `train` alone. Ties go to the answer that train has first.

    - `majority`: the commonest answer to the question's type.
    - `question_lookup`: the commonest answer to that very question, else `majority`.
    - `flipped_prior`: the rarer of yes and no for a yes/no question, else `question_lookup`.
    """
    train = train.select(
        "question_type", key=question_keys(train["question"]), truth=normalize_answers(train["answer"])
    )
    rows = rows.select("question_type", key=question_keys(rows["question"]))

    def commonest(by: str) -> pl.Series:
        counts = train.group_by(by, "truth", maintain_order=True).len()
        best = counts.sort("len", descending=True, maintain_order=True).unique(by, keep="first")
        return rows[by].replace_strict(best[by], best["truth"], default=None)

    majority = commonest("question_type").fill_null(train["truth"].mode().sort()[0])
    lookup = commonest("key").fill_null(majority)
    rarer = min(("yes", "no"), key=lambda word: train.filter(question_type="yes/no", truth=word).height)
    flipped = rows.select(pl.when(pl.col("question_type") == "yes/no").then(pl.lit(rarer)).otherwise(lookup))
    return {"majority": majority, "question_lookup": lookup, "flipped_prior": flipped.to_series()}
