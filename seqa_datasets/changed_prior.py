"""A changed-prior split of any dataset: each question type's two commonest answers trade places in test."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from seqa_core.errors import SeqaError, choose
from seqa_core.notes import log
from seqa_core.rows import image_lists, rename_images
from seqa_datasets.audit.priors import priors
from seqa_datasets.corpus import Corpus
from seqa_datasets.linking import units
from seqa_datasets.sharing import shareable
from seqa_metrics.normalization import normalize_answers

TRAIN_SHARES = {1: 39 / 40, 2: 1 / 40}
"""The share that goes to train, for a question type's commonest answer and for its second."""
OTHER_TRAIN_SHARE = 4 / 5
VALIDATION_SHARE = 1 / 3
"""The part of the held-out groups that becomes validation. That gives it the same prior as the test split."""
REVERSED = 1 / 4
"""The prior counts as reversed if the share of train's commonest answers falls to this fraction of itself in test."""
YES_NO_WEIGHT = 10
"""Where one image cannot serve all of its questions, yes/no ones come first: a prior earns the most there."""
MOST_PASSES = 20

_STRATUM = ("question_type", "answer")


def changed_prior_split(corpus: Corpus, seed: int = 0, by: str = "image") -> Corpus:
    """Pool all splits and divide them anew, so that answers which are common in train are rare in the others.

    Args:
        corpus: A dataset without generated rewrites.
        seed: The same seed gives the same split.
        by: `image` keeps each image and each patient in one split, and shifts the prior as far as that allows.
            `question` shifts it fully, as the published bias splits do, and lets images recur across splits.

    Returns:
        The dataset with train, validation and test splits. Its last note states the shift that was reached.

    Example:
        `changed_prior_split(seqa_datasets.read("demo"), seed=1).about.notes[-1]`
    """
    divide = choose("way to split", by, _WAYS)
    if not corpus.rows["origin"].is_in(["original", "human"]).all():
        raise SeqaError(f"{corpus.local_name} has rewrites, which a new split would leak. Split first, then augment.")
    corpus = shareable(corpus)
    groups = _groups(corpus)
    splits = groups.select("group_id", split=divide(groups, np.random.default_rng(seed)))
    rows = corpus.rows.drop("split").join(splits, on="group_id", maintain_order="left")
    parts = {str(name): part for (name,), part in rows.group_by("split")}
    if not {"train", "test"} <= parts.keys():
        raise SeqaError(f"{corpus.local_name} has too few separate images, patients or questions to split by {by}.")

    shift, in_train, in_test = _reached(parts["train"].filter(variant=0), parts["test"].filter(variant=0))
    overlap = "No image or patient is in two splits." if by == "image" else "Images and patients recur across splits."
    notes = (
        f"Split anew by {by}, with seed {seed}, so that answer priors change. {overlap}",
        f"The prior shifts by {shift:.2f}, on a scale of 0 to 1. Each question type's commonest training answer "
        f"is right for {in_train:.0%} of train and {in_test:.0%} of test.",
    )
    log.info(" ".join(notes))
    is_reversed = by == "question" or in_test <= REVERSED * in_train
    about = replace(corpus.about, name=f"{corpus.about.name}-changed-prior", notes=notes, reverses_priors=is_reversed)
    source = replace(corpus.source, names_splits=True) if corpus.source else None  # These splits are meant.
    return replace(Corpus.from_splits(about, parts, check_images=False), source=source)


def _groups(corpus: Corpus) -> pl.DataFrame:
    """A row for each group.

    Its `unit` names the rows that share an image or a patient with it. Its `stratum` numbers its question type and
    answer together, `size` counts that stratum's groups, and `share` is how much of the stratum should go to train.
    """
    images = rename_images(corpus.rows, corpus.image_digests).select(image_lists(corpus.rows)).to_series()
    groups = corpus.rows.with_columns(units(corpus.rows, images)).filter(variant=0).sort("id")
    groups = groups.select("group_id", "unit", "question_type", answer=normalize_answers(groups["answer"]))
    strata = groups.group_by(_STRATUM).len("size").sort("size", *_STRATUM, descending=[True, False, False])
    rank = pl.int_range(1, pl.len() + 1).over("question_type")
    strata = strata.with_columns(share=rank.replace_strict(TRAIN_SHARES, default=OTHER_TRAIN_SHARE))
    return groups.join(strata.with_row_index("stratum"), on=_STRATUM, maintain_order="left")


def _by_question(groups: pl.DataFrame, random: np.random.Generator) -> pl.Series:
    """Each group's split, with every answer of every question type divided as its `share` says."""
    groups = groups.with_columns(draw=random.random(groups.height), offset=random.random(groups.height))
    # Evenly spaced places with one random offset give each stratum its share, and round without bias.
    place = (pl.col("draw").rank("ordinal") - 1 + pl.col("offset").first()).over("stratum") / pl.col("size")
    share = pl.col("share")
    return groups.select(_split(place < share, place < share + (1 - share) * VALIDATION_SHARE)).to_series()


def _by_image(groups: pl.DataFrame, random: np.random.Generator) -> pl.Series:
    """Each group's split, as near to the shares as whole images and patients allow."""
    is_train = pl.col("unit").is_in(_closest_units(groups, random))
    held_out = groups.filter(~is_train).with_columns(share=VALIDATION_SHARE)
    is_validation = pl.col("unit").is_in(_closest_units(held_out, random) if held_out.height else [])
    return groups.select(_split(is_train, is_validation)).to_series()


_WAYS: dict[str, Callable[[pl.DataFrame, np.random.Generator], pl.Series]] = {
    "image": _by_image,
    "question": _by_question,
}


def _split(is_train: pl.Expr, is_validation: pl.Expr) -> pl.Expr:
    held_out = pl.when(is_validation).then(pl.lit("validation")).otherwise(pl.lit("test"))
    return pl.when(is_train).then(pl.lit("train")).otherwise(held_out)


def _closest_units(groups: pl.DataFrame, random: np.random.Generator) -> list[str]:
    """Whole units that together hold about `share` of each stratum.

    From a random choice, units move in or out, one at a time, while that lowers the sum over strata of
    (groups held - groups wanted)² / groups of its question type. So rare answers count for little.
    """
    strata = groups["stratum"].to_numpy()
    priority = pl.when(pl.col("question_type") == "yes/no").then(YES_NO_WEIGHT).otherwise(1)
    weights = np.zeros(strata.max() + 1)
    weights[strata] = groups.select(priority / pl.len().over("question_type")).to_series().to_numpy()
    # Groups held minus groups wanted, for each stratum. So far none is held.
    surplus = -np.bincount(strata, weights=groups["share"].to_numpy())
    counts = groups.group_by("unit", "stratum").len().sort("unit", "stratum")
    starts = counts["unit"].is_first_distinct().arg_true()
    strata_of = np.split(counts["stratum"].to_numpy(), starts[1:].to_list())
    counts_of = np.split(counts["len"].to_numpy().astype(float), starts[1:].to_list())

    chosen = random.random(len(starts)) < groups["share"].to_numpy().mean()
    for unit in np.flatnonzero(chosen):
        surplus[strata_of[unit]] += counts_of[unit]
    for _ in range(MOST_PASSES):
        moved = False
        for unit in random.permutation(len(chosen)):
            its_strata = strata_of[unit]
            change = -counts_of[unit] if chosen[unit] else counts_of[unit]
            growth_of_squares = change * (2 * surplus[its_strata] + change)  # (surplus + change)² - surplus²
            if (growth_of_squares * weights[its_strata]).sum() < 0:
                surplus[its_strata] += change
                chosen[unit] = not chosen[unit]
                moved = True
        if not moved:
            break
    return counts["unit"].gather(starts).filter(chosen).to_list()


def _reached(train: pl.DataFrame, test: pl.DataFrame) -> tuple[float, float, float]:
    """The shift, and the share of train's commonest answer in train and in test: each a mean over test's rows."""
    shift = in_train = in_test = 0.0
    for prior in priors(train, test).values():
        weight, commonest = prior["rows"] / test.height, max(prior["train"], key=prior["train"].get)
        shift += weight * prior["shift"]
        if prior["train"][commonest]:
            in_train += weight * prior["train"][commonest]
            in_test += weight * prior["evaluation"][commonest]
    return shift, in_train, in_test
