"""From files to results, and the comparison of several."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from seqa_bench.scoring.layouts import COLUMNS
from seqa_bench.scoring.loading import load_predictions
from seqa_core import __version__
from seqa_core.rows import question_keys
from seqa_metrics.intervals import Resampler
from seqa_metrics.scorers import Judge
from seqa_metrics.summary import UNITS, Scored, resampling_units, resolve_scorer

if TYPE_CHECKING:
    from seqa_datasets import Corpus

FORMAT_VERSION = 1
"""That of the scores."""
FILE_FACTS = ("model", "rule")
"""Columns that go into the scores, if they hold a single value."""


@dataclass(frozen=True)
class Result:
    """One table of predictions, scored.

    Args:
        scored: The grade of each row.
        scores: The figures, as `seqa score --json` prints them.

    Example:
        `result.scores["accuracy"]` is the mean of `result.scored.rows["credit"]`.
    """

    scored: Scored
    scores: dict[str, Any]


def score_files(
    paths: Sequence[Path],
    corpus: "Corpus | None" = None,
    split: str = "test",
    scorer: str = "auto",
    columns: Mapping[str, str] | None = None,
    judge: "Judge | None" = None,
) -> list[Result]:
    """Score predictions files, all with one scorer.

    Args:
        paths: The files. A later one with the first one's rows gets `difference`: itself minus the first.
        corpus: The dataset, for its references, groups and images. Without it, each file must hold its references.
        split: The dataset's split that the files answer.
        scorer: `auto`, `exact`, `lenient`, `recall` or `judge`.
        columns: Our name for a column, and the files' name for it, as in `{"prediction": "model_output"}`.
        judge: The LLM of the `judge` scorer: an `Endpoint`, or a name such as `openai:MODEL`.

    Returns:
        A result for each file, in the order given.

    Example:
        `score_files([Path("predictions.jsonl")])[0].scores["accuracy"]`
    """
    files = [load_predictions(path, columns, corpus, split) for path in paths]
    scorer = resolve_scorer(scorer, [file.table for file in files], judge)
    results: list[Result] = []
    for path, file in zip(paths, files, strict=True):
        result = score_table(file.table, scorer, corpus, file.notes, judge, file=str(path), columns=file.columns)
        if results:
            result.scores["difference"] = paired_difference(result.scored, results[0].scored)
            if not result.scores["difference"]:
                file.notes.append(f"Its rows are not those of {paths[0]}, so the two are not paired. Give --data.")
        results.append(result)
    return results


def score_table(
    table: pl.DataFrame,
    scorer: str,
    corpus: "Corpus | None",
    notes: list[str],
    judge: "Judge | None" = None,
    **facts: Any,
) -> Result:
    """Score a table of predictions. `facts` go into the scores as they are, and `notes` gains what a reader needs."""
    organs = [name for name in COLUMNS["organ"] if name in table.columns]
    scored = Scored(table.with_columns(organ=organs[0]) if organs else table, scorer, judge=judge)
    scores = _single_values(table) | facts | scored.summary()
    scores |= {"notes": notes, "seqa_version": __version__, "format_version": FORMAT_VERSION}
    if corpus:
        about = corpus.about
        scores |= {"dataset": about.name, "fingerprint": corpus.fingerprint, "synthetic": about.synthetic}
    notes.extend(_notes(scores))
    return Result(scored, scores)


def paired_difference(one: Scored, other: Scored) -> dict[str, Any] | None:
    """`one` minus `other` on the same resamples, if both hold the same rows in any order."""
    keys = _shared_keys(one, other)
    if list(keys) == ["answer"]:  # Equal answers alone do not show that the rows are the same.
        return None
    ours, theirs = (_sorted_by_keys({name: pair[side] for name, pair in keys.items()}) for side in (0, 1))
    if not ours.drop("place").equals(theirs.drop("place")):
        return None
    # Both are resampled by the largest unit that either file knows, such as the patient.
    largest_first = [*UNITS.values(), "row"]
    if largest_first.index(one.unit) <= largest_first.index(other.unit):
        units = resampling_units(one.table)[1].gather(ours["place"])
    else:
        units = resampling_units(other.table)[1].gather(theirs["place"])
    resampler = Resampler(units)
    return one.reordered(ours["place"], resampler).difference(other.reordered(theirs["place"], resampler))


def _sorted_by_keys(keys: dict[str, pl.Series]) -> pl.DataFrame:
    """The keys in order, with each row's former `place`."""
    return pl.DataFrame(keys).with_row_index("place").sort(list(keys), maintain_order=True)


def _shared_keys(one: Scored, other: Scored) -> dict[str, tuple[pl.Series, pl.Series]]:
    """The columns by which the two tables' rows can be told to be the same."""
    keys = {"answer": (one.rows["truth"], other.rows["truth"])}
    if "question" in one.table and "question" in other.table:
        keys["question"] = (question_keys(one.table["question"]), question_keys(other.table["question"]))
    for name in ("image_id", "id"):
        if name in one.table and name in other.table:
            # Tools number rows and name images in their own ways. Then the questions must do.
            are_named_alike = one.table[name].sort().equals(other.table[name].sort())
            if are_named_alike or "question" not in keys:
                keys[name] = (one.table[name], other.table[name])
    return keys


def _single_values(table: pl.DataFrame) -> dict[str, Any]:
    values = {name: table[name].unique() for name in FILE_FACTS if name in table.columns}
    return {name: found[0] for name, found in values.items() if len(found) == 1 and found[0] is not None}


def _notes(scores: dict[str, Any]) -> Iterator[str]:
    rows = scores["rows"]
    if scores["missing"]:
        yield f"{scores['missing']:,} of {rows:,} predictions are missing or empty, and count as wrong."
    if scores["unanswered"]:
        yield (
            f"{scores['unanswered']:,} of {rows:,} replies commit to no answer. They refuse, hedge, stray from the "
            "question, or end while still reasoning. They count as wrong, and agree with no other reply."
        )
    if "judge" in scores:
        judge = scores["judge"]
        yield (
            f"{judge['model']} credited {len(judge['disagreements']):,} of the {judge['judged']:,} distinct open "
            "replies that the rules had not. The report and --json list them."
        )
        if judge["unjudged"]:
            yield f"It gave no verdict on {judge['unjudged']:,} more, which count as wrong. Run again to ask again."
    if "consensus" not in scores:
        yield "Consistency needs groups of rewrites: predict on an LD dataset, and keep group_id or give --data."
    if scores["resampled"] in ("group", "row"):
        yield f"With no image ids, the intervals resample {scores['resampled']}s and may be too narrow. Give --data."
