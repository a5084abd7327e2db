"""Matches predictions to a dataset's rows. A match is either right or refused."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import polars as pl

from seqa_bench.export_ids import export_ids
from seqa_bench.scoring.evidence import Evidence
from seqa_metrics.normalization import normalize_answers

Namings = Sequence[tuple[str, pl.DataFrame]]


class NoMatch(Exception):
    """The predictions do not fit the rows; the message says why."""


class Match(NamedTuple):
    """Each prediction's index among the dataset's rows, and what they were matched by."""

    places: pl.Series
    way: str


def match_rows(file: pl.DataFrame, namings: Namings) -> Match:
    """Find each prediction's row in a dataset's split, which is given as `Corpus.namings` gives it.

    Every question, answer and image that the file states must agree with the row that it is matched to.
    """
    evidence = Evidence.of(file, namings[0][1], [rows["image_id"] for _, rows in namings])
    problems = []
    for way, find in _ways(file, namings, evidence):
        try:
            places = find()
            _check(places, evidence)
        except NoMatch as problem:
            problems.append(str(problem))
        else:
            return Match(places, way)
    if not problems:
        raise NoMatch("it has no ids and no questions")
    first, last = problems[0], problems[-1]
    raise NoMatch(first if first == last else f"{first}; and {last}")


def _ways(file: pl.DataFrame, namings: Namings, evidence: Evidence) -> Iterator[tuple[str, Callable[[], pl.Series]]]:
    """The ways of matching that apply, the surest first. Each has its name, and a function that tries it."""
    ids = file["id"] if "id" in file.columns else None
    if ids is None and evidence.is_enough and "row_number" in file.columns and _row_numbers(file["row_number"]) is None:
        ids = file["row_number"]  # VLMEvalKit's index is the dataset's id.
    if ids is not None:
        for dataset, rows in namings:
            yield "id", partial(_by_id, ids, rows, dataset, evidence.is_enough)
    if not evidence.is_enough:
        if "row_number" in file.columns:
            yield "position", _refuse_row_numbers
        return
    _, rows = namings[0]
    if file.height == rows.height:  # Positions can be trusted only if the file has the whole split.
        numbers = pl.int_range(rows.height, eager=True)
        counted = (_row_numbers(file[name]) for name in ("row_number", "id") if name in file.columns)
        positions = next((places for places in counted if places is not None), numbers)
        yield "position", lambda: positions
        # Files named after row numbers are listed as 0, 1, 10, 100, … The Hub's copy of VQA-RAD has that order.
        yield "position", lambda: numbers.cast(pl.String).arg_sort().gather(positions)
    if "question" in evidence.theirs.columns:
        yield "content", lambda: _by_content(evidence, file["prediction"], rows)


def _refuse_row_numbers() -> pl.Series:
    raise NoMatch("it has only row numbers, and no questions to check them by")


def _by_id(ids: pl.Series, rows: pl.DataFrame, dataset: str, can_be_checked: bool) -> pl.Series:
    numbers = pl.int_range(rows.height, eager=True)
    if can_be_checked and ids.equals(rows["id"]):  # As in our own files, and far quicker to see.
        return numbers
    is_unique = rows["id"].is_unique()  # One of a user's own ids may be one that we gave another row.
    places = ids.replace_strict(rows["id"].filter(is_unique), numbers.filter(is_unique), default=None)
    if places.has_nulls() and is_unique.all():
        exported = ids.replace_strict(export_ids(dataset, rows["id"]).cast(pl.String), numbers, default=None)
        places = min(places, exported, key=pl.Series.null_count)
    if not can_be_checked and (positions := _row_numbers(ids)) is not None and not places.equals(positions):
        raise NoMatch("its ids look like row numbers, and it has no questions to check them by")
    if places.has_nulls():
        raise NoMatch(f"{places.null_count()} of its ids are unknown, such as {ids.filter(places.is_null())[0]!r}")
    return places


def _row_numbers(column: pl.Series) -> pl.Series | None:
    """The positions, if the column counts its rows from 0 or from 1."""
    numbers = column.cast(pl.Int64, strict=False)
    for start in (0, 1):
        if numbers.sort().equals(pl.int_range(start, start + len(numbers), eager=True)):
            return numbers - start
    return None


def _by_content(evidence: Evidence, replies: pl.Series, rows: pl.DataFrame) -> pl.Series:
    """Match each prediction to the row with the same question, and the same answer and image if the file gives them.

    Several rows may be the same in all of that. They are paired in order, but only if no other pairing could change
    a figure. That holds if they all got the same reply, or if they have one answer and type and belong to no group.
    """
    keys = evidence.ours.columns
    occurrence = pl.int_range(pl.len()).over(keys)
    traits = pl.struct(name for name in ("answer", "answer_type", "options", "other_answers") if name in rows.columns)
    ours = evidence.ours.with_columns(
        traits=rows.with_columns(normalize_answers(rows["answer"])).select(traits.struct.json_encode()).to_series(),
        is_alone=rows["group_id"].is_unique(),
    )
    ours = ours.with_columns(
        place=pl.int_range(pl.len()),
        occurrence=occurrence,
        rows=pl.len().over(keys),
        are_alike=(pl.col("is_alone").all() & (pl.col("traits").n_unique() == 1)).over(keys),
    )
    theirs = evidence.theirs.with_columns(replies).with_columns(
        occurrence=occurrence, replies=pl.len().over(keys), are_equal=pl.col("prediction").n_unique().over(keys) == 1
    )
    found = theirs.join(ours, on=[*keys, "occurrence"], how="left", maintain_order="left")
    is_harmless = (pl.col("rows") == pl.col("replies")) & (pl.col("are_alike") | pl.col("are_equal"))
    faults = {
        "is not in it with that answer and image, or is repeated": pl.col("place").is_null(),
        "fits several rows": (pl.col("rows") > 1) & ~is_harmless,
    }
    for fault, condition in faults.items():
        questions = found.filter(condition)["question"]
        if len(questions):
            raise NoMatch(f"the row that asks {questions[0]!r} {fault}")
    return found["place"]


def _check(places: pl.Series, evidence: Evidence) -> None:
    """Refuse a match that uses a row twice, or under which the file and the dataset disagree."""
    if places.n_unique() < len(places):
        second = places.is_first_distinct().not_().arg_true()[0]
        raise NoMatch(f"its row {second + 1} is a second prediction for one of the dataset's rows")
    for said in evidence.theirs:
        known = evidence.ours[said.name]
        row = _first_disagreement(said, known, places)
        if row is None:
            continue
        if said.name == "image_id":  # An image's name may be a record number, so it is not shown.
            raise NoMatch(f"its row {row + 1} names another image than the dataset's row")
        raise NoMatch(
            f"its row {row + 1} has the {said.name} {said[row]!r}, where the dataset has {known[places[row]]!r}"
        )


def _first_disagreement(said: pl.Series, known: pl.Series, places: pl.Series) -> int | None:
    """The first of a file's rows whose value differs from that of the dataset's row at its place."""
    matched = known.gather(places)
    differing = (said != matched).arg_true()
    if differing.is_empty():
        return None
    if said.name != "question":
        return differing[0]
    questions = set(known.unique())
    for row, prompt, question in zip(differing, said.gather(differing), matched.gather(differing), strict=True):
        # A prompt may wrap the question in instructions, but must not be another of the dataset's questions.
        if f" {question} " not in f" {prompt} " or prompt in questions:
            return row
    return None
