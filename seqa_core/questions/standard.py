"""A user's table under our column names, with plain questions, options and answers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from seqa_core.columns import Names
from seqa_core.questions.answers import ANSWER_SIGNS, accepted_answers, comparable, yes_or_no
from seqa_core.questions.choices import Choice, Place, choice, find_case, numberings, rivals
from seqa_core.questions.options import OPTION_SIGNS
from seqa_core.questions.prompts import PROMPT_SIGNS, plain_question
from seqa_core.questions.selection import open_or_closed, select_columns, with_input_in_instruction

TEXTS = pl.List(pl.String)
_CHOICE_SCHEMA: dict[str, Any] = {"question": pl.String, "options": TEXTS, "answer": pl.String, "other_answers": TEXTS}


@dataclass(frozen=True)
class Standard:
    """What `standard_table` made of a table.

    Args:
        table: Our columns, and the user's other columns under their own names.
        columns: Our name for each column that was taken, and the user's name for it.
        notes: What the user should know of how the table was read.
        first_number: The number of the first option, 0 or 1, if the table gives its answers as numbers.

    Example:
        `standard_table(table, NAMES, {}, "t.csv").columns` may be `{"question": "query", "answer": "label"}`.
    """

    table: pl.DataFrame
    columns: dict[str, str]
    notes: list[str]
    first_number: int | None = None


def standard_table(
    table: pl.DataFrame, names: Names, mapping: Mapping[str, str], source: str, place: Place | None = None
) -> Standard:
    """Rename a text table's columns to ours, and bring its questions, options and answers into our schema.

    Args:
        table: As `read_table` gives it.
        names: The names to look for. Of those for `answer`, all that the table has must agree.
        mapping: The user's own choice of columns, from our name to theirs.
        source: Names the table in a message.
        place: Names a row in a message, if the table is not simply the rows of `source`.

    Returns:
        The table in our schema, with the names of the columns that were taken.

    >>> from seqa_core.columns import NAMES
    >>> table = pl.DataFrame({"query": ["<image> Which bone?"], "a": ["ulna"], "b": ["radius"], "label": ["B"]})
    >>> standard_table(table, NAMES, {}, "t.csv").table.select("question", "options", "answer").row(0)
    ('Which bone?', ['ulna', 'radius'], 'radius')
    """
    place = place or (lambda row: f"{source}: data row {row + 1}")
    table = with_input_in_instruction(table, names, mapping)
    single, options, answers = select_columns(table, names, mapping, source)
    used = {*names, *single.values(), *options, *answers}
    ours = [table[theirs].alias(name) for name, theirs in single.items() if name != "other_answers"]
    rows = table.drop(used, strict=False).with_columns(ours)
    columns, notes = single | {"options": ", ".join(options), "answer": ", ".join(answers)}, []

    questions, has_marks = _plain_questions(rows, table.height)
    if "question" in single:
        rows = rows.with_columns(questions)
    choices, first_number = pl.DataFrame(schema={"row": pl.UInt32, **_CHOICE_SCHEMA}), None
    if options or (has_marks and "options" not in mapping):
        choices, first_number = _choices(questions, table, options, answers, source, place)

    if answers:
        rows = _with_answers(rows, _agreed(table.select(answers), choices["row"], source, place))
    if "answer_type" in single:
        rows = rows.with_columns(_changed(rows["answer_type"], r"\S", open_or_closed))
    if choices.height:
        rows = _with_choices(rows, choices.drop(name for name in ("question", "answer") if name not in rows.columns))
        if not options and choices["options"].is_not_null().any():
            columns["options"] = single["question"]
    if "other_answers" in single:
        given = _lists(table[single["other_answers"]], accepted_answers)
        rows = rows.with_columns(other_answers=pl.coalesce(given, pl.col("^other_answers$")))
    if count := choices["options"].null_count():
        notes.append(
            f"{count:,} rows give their answer as a list of letters, which may name several options. "
            "They keep their options in the question, and their letters as the answer."
        )
    return Standard(rows, {name: columns[name] for name in names if columns.get(name)}, notes, first_number)


def _changed(column: pl.Series, signs: str, change: Callable[[str], str | None]) -> pl.Series:
    """The column with `change` applied, once for each distinct cell, to the cells that match `signs`."""
    cells = column.unique()
    cells = cells.filter(cells.str.contains(signs))
    if cells.is_empty():
        return column
    return column.replace(cells, pl.Series([change(cell) for cell in cells], dtype=pl.String))


def _lists(column: pl.Series, items: Callable[[str], list[str]]) -> pl.Series:
    """The `items` of each cell, found once for each distinct one. A cell with none gives null."""
    cells = column.unique().drop_nulls()
    lists = pl.Series([items(cell) or None for cell in cells], dtype=TEXTS)
    places = column.replace_strict(cells, pl.int_range(len(cells), eager=True), default=None)
    return lists.gather(places).alias(column.name)


def _plain_questions(rows: pl.DataFrame, height: int) -> tuple[pl.Series, bool]:
    """The questions out of their prompts, and whether any may list options. Most tables need one quick look."""
    if "question" not in rows.columns:
        return pl.Series("question", dtype=pl.String).clear(height), False
    if not rows["question"].str.contains(f"{PROMPT_SIGNS}|{OPTION_SIGNS}").any():
        return rows["question"], False
    return _changed(rows["question"], PROMPT_SIGNS, plain_question), True


def _choices(
    questions: pl.Series, table: pl.DataFrame, options: list[str], answers: list[str], source: str, place: Place
) -> tuple[pl.DataFrame, int | None]:
    """The multiple-choice rows, each with its index as `row`, and `Standard.first_number`."""
    columns = [questions, *(table[name] for name in (*options, *answers))]
    cells = pl.DataFrame({str(number): column for number, column in enumerate(columns)}).with_row_index("row")
    if not options:
        cells = cells.filter(questions.str.contains(OPTION_SIGNS))
    # Of rows with the same cells, only the first is read. `alike` says which row that is for each.
    alike = cells.select("row", first=pl.col("row").first().over(cells.columns[1:]))
    cases = []
    for row, question, *rest in cells.filter(alike["row"] == alike["first"]).iter_rows():
        option_cells, answer_cells = rest[: len(options)], dict(zip(answers, rest[len(options) :], strict=True))
        if case := find_case(row, question, option_cells, answer_cells, place):
            cases.append(case)
    forms = numberings(cases, answers, source)
    by_row: dict[int, Choice] = {}
    for case in cases:
        if found := choice(case, forms, source, place):
            by_row[case.row] = found
    values = {name: [getattr(each, name) for each in by_row.values()] for name in _CHOICE_SCHEMA}
    first_rows = pl.Series(list(by_row), dtype=alike["first"].dtype)
    distinct = pl.DataFrame(values, _CHOICE_SCHEMA).with_columns(first=first_rows)
    first_number = next((form.first for form in forms.values() if form.form == "number"), None)
    return alike.join(distinct, on="first", maintain_order="left").drop("first"), first_number


def _agreed(columns: pl.DataFrame, settled_rows: pl.Series, source: str, place: Place) -> pl.Series:
    """The one reference that these columns give. Rows with options were compared by the option that they name."""

    def gist(cell: str) -> str | None:
        return next(map(comparable, accepted_answers(cell)), None)

    first, *others = columns
    for other in others:
        differs = (_changed(first, "", gist) != _changed(other, "", gist)).scatter(settled_rows, False)
        if differs.any():
            raise rivals(source, first.name, other.name, place(differs.arg_true()[0]))
        first = first.zip_with(first.str.contains(r"\S").fill_null(False), other)
    return first.alias("answer")


def _with_answers(rows: pl.DataFrame, cells: pl.Series) -> pl.DataFrame:
    """The rows with `answer`, and with `other_answers` if a cell accepts several."""
    distinct = cells.unique().drop_nulls()
    rows = rows.with_columns(cells)
    if distinct.str.contains(ANSWER_SIGNS).any():
        accepted = _lists(cells, lambda cell: list(map(yes_or_no, accepted_answers(cell))))
        rows = rows.with_columns(answer=accepted.list.first())
        if (accepted.list.len() > 1).any():
            rows = rows.with_columns(other_answers=pl.when(accepted.list.len() > 1).then(accepted.list.slice(1)))
        distinct = rows["answer"].unique().drop_nulls()
    if "answer_type" not in rows.columns and len(distinct) > 1 and distinct.str.contains(r"^\s*[A-J]\s*$").all():
        rows = rows.with_columns(answer_type=pl.lit("closed"))  # The letters of options that the table does not give.
    return rows


def _with_choices(rows: pl.DataFrame, choices: pl.DataFrame) -> pl.DataFrame:
    """The rows with the values of `choices` in their places. Columns that would hold only nulls are not added."""
    choices = choices.with_columns(answer_type=pl.lit("closed"))
    spread = rows.select(row=pl.int_range(pl.len(), dtype=pl.UInt32))
    spread = spread.join(choices, on="row", how="left", maintain_order="left").drop("row")
    is_choice = spread["answer_type"].is_not_null()
    rows = rows.with_columns(
        column.zip_with(is_choice, rows[column.name]) if column.name in rows.columns else column for column in spread
    )
    return rows.drop(name for name in ("options", "other_answers") if rows[name].is_null().all())
