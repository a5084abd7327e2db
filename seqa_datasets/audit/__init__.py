"""What a dataset gives away: answer priors, leaks between splits, and scores that need no image."""

from itertools import combinations
from typing import Any

import polars as pl

from seqa_core.rows import image_lists, image_paths, question_keys, rename_images
from seqa_datasets.audit.baselines import blind_predictions
from seqa_datasets.audit.copies import find_copies
from seqa_datasets.audit.leaks import leaks, rows_sharing
from seqa_datasets.audit.priors import priors
from seqa_datasets.card import anq_figures
from seqa_datasets.corpus import Corpus
from seqa_datasets.sharing import shareable
from seqa_metrics.normalization import normalize_answers
from seqa_metrics.summary import Scored, figures

__all__ = ["audit", "blind_predictions", "priors"]


def audit(corpus: Corpus) -> dict[str, Any]:
    """Compare every pair of splits, on the original questions: rewrites would only repeat them.

    Args:
        corpus: The dataset.

    Returns:
        The dataset's counts; `overlaps`, with an entry for each pair of splits; and `splits`, with each evaluation
        split's leaks from train, its answer priors, and the scores of rules that never see the image.

    Example:
        `audit(seqa_datasets.read("demo"))["splits"]["test"]["leaks"]["same_image"]`
    """
    corpus = shareable(corpus)
    parts = _comparable_splits(corpus)
    has_patients = "patient" in corpus.rows.columns
    result: dict[str, Any] = {
        "dataset": corpus.about.name,
        "fingerprint": corpus.fingerprint,
        "rows": dict(corpus.rows.group_by("split", maintain_order=True).len().rows()),
        **anq_figures(corpus.rows),
        "groups_spanning_splits": len(corpus.groups_spanning_splits()),
        "patients": corpus.rows["patient"].drop_nulls().n_unique() if has_patients else None,
        "patients_spanning_splits": len(corpus.patients_spanning_splits()) if has_patients else None,
        "overlaps": [],
        "splits": {},
    }
    for first, second in combinations(parts, 2):
        # An evaluation split is looked for in train, and validation in test.
        name, other = (second, first) if first == "train" else (first, second)
        overlap = _overlap(parts[other], parts[name])
        result["overlaps"].append({"split": name, "other": other, **overlap})
        if other == "train":
            result["splits"][name] = overlap | _against_train(parts["train"], parts[name])
    return result


def _comparable_splits(corpus: Corpus) -> dict[str, pl.DataFrame]:
    """Each split's original questions, with the columns by which splits are compared.

    `files` lists the hashes of a row's images. `pictures` is the same, but an image and its copies share one name.
    `truths` lists the accepted answers, normalised, and `key` is the question without case and punctuation.
    """
    rows = rename_images(corpus.rows.filter(variant=0), corpus.image_digests)
    splits = [name for name in corpus.splits if (rows["split"] == name).any()]
    names = [image_paths(rows.filter(split=name)) for name in splits]
    paths = {content: path for path, content in corpus.image_digests.items()}
    copies = find_copies({content: paths[content] for content in image_paths(rows)}, names)
    answers = pl.concat_list("answer")
    if "other_answers" in rows.columns:
        answers = pl.concat_list("answer", pl.col("other_answers").fill_null([]))
    rows = rows.with_columns(files=image_lists(rows), truths=answers, key=question_keys(rows["question"]))
    spellings = rows["truths"].explode().unique()
    rows = rows.with_columns(
        pictures=pl.col("files").list.eval(pl.element().replace(copies)),
        truths=pl.col("truths").list.eval(pl.element().replace(spellings, normalize_answers(spellings))),
    )
    return {name: rows.filter(split=name) for name in splits}


def _overlap(seen: pl.DataFrame, rows: pl.DataFrame) -> dict[str, Any]:
    found = leaks(seen, rows)
    same_patient = rows.join(seen, on="patient", how="semi").height if "patient" in rows.columns else None
    return {
        "rows": rows.height,
        "leaks": found,
        "copied_image": found["same_image"] - rows_sharing(seen, rows, "files").height,
        "same_patient": same_patient,
    }


def _against_train(train: pl.DataFrame, rows: pl.DataFrame) -> dict[str, Any]:
    blind = blind_predictions(train, rows)
    return {
        "unseen_answers": rows.height - rows_sharing(train, rows, "truths").height,
        "priors": priors(train, rows),
        "baselines": {rule: figures(Scored(rows.with_columns(prediction=blind[rule])).estimates) for rule in blind},
    }
