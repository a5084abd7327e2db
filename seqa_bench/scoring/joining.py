"""Matches predictions to a dataset's rows. A match is either right or refused."""

from pathlib import Path, PurePosixPath

import polars as pl

from seqa_bench.export_ids import export_ids
from seqa_core.errors import SeqaError
from seqa_core.rows import question_keys
from seqa_metrics.normalization import normalize_answers


class _NoMatch(Exception):
    """One way of matching does not fit; the message says why."""


def join_predictions(file: pl.DataFrame, rows: pl.DataFrame, dataset: str, path: Path) -> tuple[pl.DataFrame, str]:
    """The dataset's rows with each one's `prediction`, null if it has none, and what they were matched by.

    Every question, answer and image that the file states must agree with the row that it is matched to.
    """
    theirs, ours = _evidence(file, rows)
    verifiable = bool({"question", "answer"}.intersection(theirs.columns))  # An image has many rows.
    ways = {
        "id": lambda: _by_id(file, rows, dataset, verifiable),
        "position": lambda: _by_position(file, rows, verifiable),
        "content": lambda: _by_content(theirs, ours, rows),
    }
    if "id" in file.columns:
        check_unique(file["id"], path)
    problems = []
    for way, find in ways.items():
        try:
            if (places := find()) is not None:
                _check(places, theirs, ours, rows)
                replies = pl.repeat(None, rows.height, dtype=pl.String, eager=True).scatter(places, file["prediction"])
                return rows.with_columns(prediction=replies), way
        except _NoMatch as problem:
            problems.append(str(problem))
    cause = "; and ".join(dict.fromkeys(problems[:1] + problems[-1:])) if problems else "it has no ids and no questions"
    raise SeqaError(f"{path} cannot be matched to {dataset}: {cause}. Check --data, --split and --column.")


def check_unique(ids: pl.Series, path: Path) -> None:
    if (ids := ids.drop_nulls()).n_unique() < len(ids):
        raise SeqaError(f"{path} has duplicate rows for the id {ids.filter(ids.is_duplicated())[0]!r}. Keep one.")


def _evidence(file: pl.DataFrame, rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The columns that both sides have, in a form in which they can be compared."""

    def image_name(column: pl.Series) -> pl.Series:
        names = {name: str(PurePosixPath(name.lower()).with_suffix("")) for name in column.drop_nulls().unique()}
        return column.replace(names)

    forms = {"question": question_keys, "answer": normalize_answers, "image_id": image_name}
    theirs, ours = (
        pl.DataFrame([form(table[name].fill_null("?")) for name, form in forms.items() if name in file.columns])
        for table in (file.with_columns(pl.col("^answer$").fill_null("")), rows)
    )
    if "image_id" in theirs.columns and not theirs["image_id"].is_in(ours["image_id"].implode()).any():
        theirs, ours = theirs.drop("image_id"), ours.drop("image_id")  # The tool names images in its own way.
    return theirs, ours


def _by_id(file: pl.DataFrame, rows: pl.DataFrame, dataset: str, verifiable: bool) -> pl.Series | None:
    if "id" not in file.columns:
        return None
    ids, numbers = file["id"], pl.int_range(rows.height, eager=True)
    places = ids.replace_strict(rows["id"], numbers, default=None)
    if places.has_nulls():
        exported = ids.replace_strict(export_ids(dataset, rows["id"]).cast(pl.String), numbers, default=None)
        places = min(places, exported, key=pl.Series.null_count)
    if not verifiable and (positions := _row_numbers(ids)) is not None and not places.equals(positions):
        raise _NoMatch("its ids look like row numbers, and it has no questions to check them by")
    if places.has_nulls():
        raise _NoMatch(f"{places.null_count()} of its ids are unknown, such as {ids.filter(places.is_null())[0]!r}")
    return places


def _row_numbers(column: pl.Series) -> pl.Series | None:
    """The positions, if the column counts its rows from 0 or from 1."""
    numbers = column.cast(pl.Int64, strict=False)
    for start in (0, 1):
        if numbers.sort().equals(pl.int_range(start, start + len(numbers), eager=True)):
            return numbers - start
    return None


def _by_position(file: pl.DataFrame, rows: pl.DataFrame, verifiable: bool) -> pl.Series | None:
    """Only for a whole split, whose every row then bears the order out."""
    counted = [_row_numbers(file[name]) for name in ("row_number", "id") if name in file.columns]
    if not verifiable and "row_number" in file.columns:
        raise _NoMatch("it has only row numbers, and no questions to check them by")
    if not verifiable or file.height != rows.height:
        return None
    return next((places for places in counted if places is not None), pl.int_range(rows.height, eager=True))


def _by_content(theirs: pl.DataFrame, ours: pl.DataFrame, rows: pl.DataFrame) -> pl.Series | None:
    """Rows that state the same are paired in order, but only if that can change no accuracy and no group."""
    if "question" not in theirs.columns:
        return None
    keys = ours.columns
    ties = {"turn": pl.int_range(pl.len()).over(keys), "ties": pl.len().over(keys)}
    alike = (rows["group_id"].is_unique() & ("answer" in keys)).alias("alike")
    alike_types = pl.col("answer_type").n_unique().over(keys) == 1
    places = ours.with_columns(alike, rows["answer_type"], **ties).with_row_index("place")
    places = places.with_columns(alike=pl.col("alike").all().over(keys) & alike_types)
    found = theirs.with_columns(**ties).join(places, on=[*keys, "turn"], how="left", maintain_order="left")
    faults = {
        "is not in it, or is repeated": pl.col("place").is_null(),
        "fits several rows": (pl.col("ties_right") > 1) & ~(pl.col("alike") & (pl.col("ties") == pl.col("ties_right"))),
    }
    for fault, condition in faults.items():
        for question in found.filter(condition)["question"].head(1):
            raise _NoMatch(f"the row that asks {question!r} {fault}")
    return found["place"]


def _check(places: pl.Series, theirs: pl.DataFrame, ours: pl.DataFrame, rows: pl.DataFrame) -> None:
    for place in places.filter(places.is_duplicated()).head(1):
        raise _NoMatch(f"it has duplicate predictions for the id {rows['id'][place]!r}")
    for name in theirs.columns:
        said, known = theirs[name], ours[name].gather(places)
        differing, questions = (said != known).arg_true(), set(ours[name].unique())
        for row, one, other in zip(differing, said.gather(differing), known.gather(differing), strict=True):
            # A prompt may wrap the question in instructions, but must not be another of the dataset's questions.
            if not (name == "question" and f" {other} " in f" {one} " and one not in questions):
                raise _NoMatch(f"its row {row + 1} has the {name} {one!r}, where the dataset has {other!r}")
