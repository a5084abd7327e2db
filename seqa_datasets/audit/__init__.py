"""What a dataset gives away: answer priors, leaks between splits, and scores that need no image."""

from typing import Any

import polars as pl

from seqa_core.rows import question_keys
from seqa_datasets.audit.baselines import blind_predictions
from seqa_datasets.audit.leaks import leaks
from seqa_datasets.audit.priors import priors
from seqa_datasets.card import anq_figures
from seqa_datasets.corpus import Corpus
from seqa_metrics.normalization import normalize_answers
from seqa_metrics.summary import Scored, figures

__all__ = ["audit", "blind_predictions", "priors"]


def audit(corpus: Corpus) -> dict[str, Any]:
    """Compare each evaluation split with train, on the original questions: rewrites would only repeat them."""
    rows = corpus.rows
    result: dict[str, Any] = {
        "dataset": corpus.about.name,
        "fingerprint": corpus.fingerprint,
        "rows": dict(rows.group_by("split", maintain_order=True).len().rows()),
        **anq_figures(rows),
        "groups_spanning_splits": len(corpus.groups_spanning_splits()),
        "splits": {},
    }
    rows = rows.filter(variant=0)
    rows = rows.with_columns(
        content=pl.col("image").replace_strict(corpus.image_digests),
        key=question_keys(rows["question"]),
        truth=normalize_answers(rows["answer"]),
    )
    train = rows.filter(split="train")
    for name in ("validation", "test"):
        if train.height and (part := rows.filter(split=name)).height:
            blind = blind_predictions(train, part)
            result["splits"][name] = {
                "rows": part.height,
                "leaks": leaks(train, part),
                "unseen_answers": part.join(train, on="truth", how="anti").height,
                "priors": priors(train, part),
                "baselines": {r: figures(Scored(part.with_columns(prediction=p)).estimates) for r, p in blind.items()},
            }
    return result
