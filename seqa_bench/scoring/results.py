"""From files to results, and the comparison of several."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from seqa_bench.scoring.joining import check_unique, join_predictions
from seqa_bench.scoring.layouts import COLUMNS, read_predictions
from seqa_core import __version__
from seqa_core.errors import SeqaError
from seqa_core.rows import answer_type, question_keys, question_type
from seqa_metrics.intervals import Resampler
from seqa_metrics.normalization import normalize_answers
from seqa_metrics.scorers import Judge
from seqa_metrics.summary import Scored

if TYPE_CHECKING:
    from seqa_datasets import Corpus


@dataclass(frozen=True)
class Result:
    scored: Scored
    scores: dict[str, Any]
    """What `seqa score --json` prints."""


def score_files(
    paths: Sequence[Path],
    corpus: "Corpus | None" = None,
    split: str = "test",
    scorer: str = "auto",
    columns: Mapping[str, str] | None = None,
) -> list[Result]:
    """Score each file. A later one with the same rows as the first gets `difference`: itself minus the first."""
    results: list[Result] = []
    for path in paths:
        file, notes = read_predictions(path, columns), list[str]()
        if corpus:
            table, way = join_predictions(file, corpus.split(split), corpus.about.name, path)
            notes += [f"Rows were matched to the dataset by {way}, not by id."] * (way != "id")
        else:
            table = _standing_alone(file, path, notes)
        result = score_table(table, scorer, corpus, notes, file=str(path))
        if results:
            result.scores["difference"] = paired_difference(result.scored, results[0].scored)
            if not result.scores["difference"]:
                notes.append(f"Its rows are not those of {paths[0]}, so the two are not paired. Give --data.")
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
    organs = [name for name in COLUMNS["organ"] if name in table.columns]
    scored = Scored(table.with_columns(organ=organs[0]) if organs else table, scorer, judge=judge)
    scores = facts | scored.summary() | {"notes": notes, "seqa_version": __version__, "format_version": 1}
    if corpus:
        about = corpus.about
        scores |= {"dataset": about.name, "fingerprint": corpus.fingerprint, "synthetic": about.synthetic}
    if scores["missing"]:
        notes.append(
            f"{scores['missing']:,} of {scores['rows']:,} predictions are missing or empty, and count as wrong."
        )
    if "consensus" not in scores:
        notes.append(
            "Consistency needs groups of rewrites: predict on an LD dataset, and keep group_id or give --data."
        )
    if scored.unit in ("group", "row"):
        notes.append(f"With no image ids, the intervals resample {scored.unit}s and may be too narrow. Give --data.")
    return Result(scored, scores)


def paired_difference(one: Scored, other: Scored) -> dict[str, Any] | None:
    """`one` minus `other` on the same resamples, if both hold the same rows in any order."""
    tables = [one.table, other.table]
    forms = {"answer": normalize_answers, "question": question_keys, "image_id": pl.Series.clone, "id": pl.Series.clone}
    keys = {name: [form(t[name]) for t in tables] for name, form in forms.items() if all(name in t for t in tables)}
    if "question" in keys:  # Tools number rows and name images in their own ways.
        keys = {name: pair for name, pair in keys.items() if name in ("answer", "question") or _same_values(*pair)}
    frames = [pl.DataFrame(list(columns)).with_row_index() for columns in zip(*keys.values(), strict=True)]
    frames = [frame.sort(list(keys), maintain_order=True) for frame in frames]
    if len(keys) < 2 or not frames[0].drop("index").equals(frames[1].drop("index")):
        return None
    tables = [table[frame["index"]] for table, frame in zip(tables, frames, strict=True)]
    units = [table[name] for name in ("image_id", "group_id") for table in tables if name in table]
    resampler = Resampler(next((unit for unit in units if not unit.has_nulls()), frames[0]["index"]))
    first, second = (Scored(table, one.scorer, resampler) for table in tables)
    return first.difference(second)


def _same_values(one: pl.Series, other: pl.Series) -> bool:
    return one.sort().equals(other.sort())


def _standing_alone(file: pl.DataFrame, path: Path, notes: list[str]) -> pl.DataFrame:
    """A file that holds its own references."""
    if "answer" not in file.columns or not file["answer"].str.contains(r"\S").any():
        raise SeqaError(f"{path} has no reference answers. Give --data, or --column answer=NAME.")
    if "id" in file.columns:
        check_unique(file["id"], path)
    if "group_id" in file.columns and file["group_id"].has_nulls():
        raise SeqaError(f"{path}: data row {file['group_id'].is_null().arg_true()[0] + 1} has no group_id.")
    if file["answer"].has_nulls():
        notes.append(f"{file['answer'].null_count():,} rows have no reference answer, and count as wrong.")
    given = pl.col("answer_type") if "answer_type" in file.columns else pl.lit(None, pl.String)
    table = file.with_columns(pl.col("answer").fill_null("")).with_columns(answer_type=answer_type(given))
    if "answer_type" not in file.columns or not table["answer_type"].is_in(["open", "closed"]).all():
        notes.append("The file does not mark open and closed questions, so those answered yes or no count as closed.")
        table = table.with_columns(answer_type=answer_type(pl.lit(None, pl.String)))
    if "question" in file.columns and "question_type" not in file.columns:
        table = table.with_columns(question_type=question_type(pl.col("question")))
    if "variant" not in file.columns and {"id", "group_id"} <= set(file.columns):
        is_original = table["id"] == table["group_id"]
        table = table.with_columns(variant=(~is_original).cast(pl.Int32)) if is_original.any() else table
    return table
