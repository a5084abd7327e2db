"""SLAKE with nearly all of train's "no" rows, or "yes" rows, left out. Validation and test stay as published.

Their answers stay balanced and their images are new, so flipping train's prior earns nothing: only looking does.
"""

from dataclasses import replace

import polars as pl

from seqa_core.cache import digest
from seqa_datasets.corpus import Corpus
from seqa_datasets.sources import slake
from seqa_datasets.sources.files import Files
from seqa_metrics.normalization import normalize_answers

KEPT_SHARE = 0.05
SEED = 0


def read_mostly_yes(files: Files) -> Corpus:
    """The dataset `slake-mostly-yes`."""
    return _skewed(slake.read(files), common="yes", rare="no")


def read_mostly_no(files: Files) -> Corpus:
    """The dataset `slake-mostly-no`."""
    return _skewed(slake.read(files), common="no", rare="yes")


def _skewed(corpus: Corpus, common: str, rare: str) -> Corpus:
    train = corpus.split("train")
    rare_ids = train.filter(normalize_answers(train["answer"]) == rare)["id"]
    # Sorting by a hash of the id is a shuffle that depends on neither the rows' order nor a library's version.
    shuffled = sorted(rare_ids, key=lambda id: digest(SEED, id))
    left_out = shuffled[round(KEPT_SHARE * len(shuffled)) :]
    about = replace(
        corpus.about,
        name=f"slake-mostly-{common}",
        summary=f'SLAKE with {KEPT_SHARE:.0%} of the training rows answered "{rare}". Validation and test are whole.',
    )
    return Corpus(about, corpus.rows.filter(~pl.col("id").is_in(left_out)))
