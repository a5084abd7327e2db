"""Rules that answer without the image."""

from collections import Counter

import polars as pl

from seqa_core.rows import question_keys
from seqa_metrics.normalization import normalize_answers


def blind_predictions(train: pl.DataFrame, rows: pl.DataFrame) -> dict[str, pl.Series]:
    """Answer questions by rules that never see the image. Ties go to the answer that train has first.

    - `majority`: the commonest answer to the question's type; or the option whose letter is most often right.
    - `question_lookup`: the commonest answer to that very question, else `majority`.
    - `flipped_prior`: the rarer of yes and no for a yes/no question, else `question_lookup`.

    Args:
        train: The rows that the rules learn from.
        rows: The rows to answer.

    Returns:
        Each rule's answers, in the order of `rows`. A row with options is answered with the text of one of them.

    Example:
        `blind_predictions(corpus.split("train"), corpus.split("test"))["majority"]`
    """
    known = train.select(
        "question_type", key=question_keys(train["question"]), truth=normalize_answers(train["answer"])
    )
    asked = rows.select("question_type", key=question_keys(rows["question"]))

    def commonest(by: str) -> pl.Series:
        """For each row, train's commonest answer among the rows with the same value in this column, or null."""
        counts = known.group_by(by, "truth", maintain_order=True).len()
        best = counts.sort("len", descending=True, maintain_order=True).unique(by, keep="first")
        return asked[by].replace_strict(best[by], best["truth"], default=None)

    majority = commonest("question_type").fill_null(known["truth"].mode().sort()[0])
    if "options" in rows.columns:
        majority = _option_in_commonest_place(train, rows["options"]).fill_null(majority)
    lookup = _if_offered(commonest("key"), rows).fill_null(majority)
    rarer = min(("yes", "no"), key=lambda word: known.filter(question_type="yes/no", truth=word).height)
    flipped = asked.select(pl.when(pl.col("question_type") == "yes/no").then(pl.lit(rarer))).to_series()
    return {
        "majority": majority,
        "question_lookup": lookup,
        "flipped_prior": _if_offered(flipped, rows).fill_null(lookup),
    }


def _option_in_commonest_place(train: pl.DataFrame, options: pl.Series) -> pl.Series:
    places: Counter[int] = Counter()
    if "options" in train.columns:
        answered = train.select("options", "answer").drop_nulls().iter_rows()
        places.update(texts.index(answer) for texts, answer in answered if answer in texts)
    place = places.most_common(1)[0][0] if places else 0
    return options.list.get(place, null_on_oob=True).fill_null(options.list.first())


def _if_offered(guesses: pl.Series, rows: pl.DataFrame) -> pl.Series:
    """For a row with options, the option that says what the guess does, or null. Other rows keep their guess."""
    if "options" not in rows.columns:
        return guesses
    texts = rows["options"].explode().drop_nulls().unique()
    normalised = dict(zip(texts, normalize_answers(texts), strict=True))
    chosen = []
    for guess, options in zip(guesses, rows["options"].to_list(), strict=True):
        if options:
            guess = next((option for option in options if normalised[option] == guess), None)
        chosen.append(guess)
    return pl.Series(chosen, dtype=pl.String)
