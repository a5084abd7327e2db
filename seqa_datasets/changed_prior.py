"""A changed-prior split of any dataset, made as the published bias splits appear to be."""

from dataclasses import replace

import numpy as np
import polars as pl

from seqa_core.errors import SeqaError
from seqa_datasets.corpus import Corpus
from seqa_metrics.normalization import normalize_answers

TRAIN_SHARES = {1: 39 / 40, 2: 1 / 40}
"""The share that goes to train, for a question type's commonest answer and for its second."""
OTHER_TRAIN_SHARE = 4 / 5
VALIDATION_SHARE = 1 / 3
"""The part of the held-out groups that becomes validation, which so has the test split's prior."""


def changed_prior_split(corpus: Corpus, seed: int = 0) -> Corpus:
    """Pool all splits and divide their groups anew, so that each question type's two commonest answers swap."""
    if not corpus.rows["origin"].is_in(["original", "human"]).all():
        raise SeqaError(f"{corpus.about.name} has rewrites, which a new split would leak. Split first, then augment.")
    groups = corpus.rows.filter(variant=0).sort("id")
    groups = groups.select("group_id", "question_type", answer=normalize_answers(groups["answer"]))
    stratum = ("question_type", "answer")
    ranks = groups.group_by(stratum).len().sort("len", *stratum, descending=[True, False, False])
    ranks = ranks.with_columns(rank=pl.int_range(1, pl.len() + 1).over("question_type"))
    random = np.random.default_rng(seed)
    groups = groups.with_columns(draw=random.random(groups.height), offset=random.random(groups.height))
    # Evenly spaced places with one random offset give each stratum its share, and round without bias.
    place = (pl.col("draw").rank("ordinal") - 1 + pl.col("offset").first()).over(stratum) / pl.col("len")
    share = pl.col("rank").replace_strict(TRAIN_SHARES, default=OTHER_TRAIN_SHARE)
    held_out = (
        pl.when(place < share + (1 - share) * VALIDATION_SHARE).then(pl.lit("validation")).otherwise(pl.lit("test"))
    )
    split = pl.when(place < share).then(pl.lit("train")).otherwise(held_out)
    groups = groups.join(ranks, on=stratum, maintain_order="left").select("group_id", split=split)
    rows = corpus.rows.drop("split").join(groups, on="group_id", maintain_order="left")
    note = f"Split anew by question, with seed {seed}, so that answer priors change. Images recur across splits."
    about = replace(corpus.about, name=f"{corpus.about.name}-changed-prior", notes=(note,), reverses_priors=True)
    return Corpus.from_splits(about, {str(name): part for (name,), part in rows.group_by("split")})
