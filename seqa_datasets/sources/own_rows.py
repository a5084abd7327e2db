"""The rows of a user's tables under our column names, with their images found."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import polars as pl

from seqa_core.columns import Names, candidates, columns_note, has_header, missing_column
from seqa_core.errors import SeqaError
from seqa_core.notes import log
from seqa_core.questions import standard_table
from seqa_core.questions.choices import Place
from seqa_core.questions.conversations import CONVERSATION_NAMES, Exchange, exchanges
from seqa_core.tables import as_text, column_name, filled
from seqa_datasets.sources.image_cells import image_columns, named_images
from seqa_datasets.sources.image_search import ImageSearch
from seqa_datasets.sources.own_names import COLUMNS, TRAINING_ANSWERS
from seqa_datasets.sources.own_splits import split_named
from seqa_datasets.sources.own_tables import Part

GUESSED_ROWS = 20
"""How many rows are looked at to tell what a column holds."""


def read_rows(parts: Sequence[Part], mapping: Mapping[str, str], search: ImageSearch | None) -> pl.DataFrame:
    """The rows of all tables, as `own_corpus` takes them. Says which columns it took for what.

    Args:
        parts: The tables.
        mapping: The user's own choice of columns, from our name to theirs.
        search: Finds the images. Without it, their names are taken to be paths.
    """
    if mapping.get("split") and any(part.split for part in parts):
        raise SeqaError(f"--column split would have no effect: {parts[0].label} is a split by its name. Leave it out.")
    # Tables of one layout are read as one, so that a small split need not show alone how its answers are numbered.
    layouts = defaultdict(list)
    for part in parts:
        layouts[frozenset(part.table.columns)].append(part)
    return pl.concat([_rows(alike, mapping, search) for alike in layouts.values()], how="diagonal")


def _rows(parts: Sequence[Part], mapping: Mapping[str, str], search: ImageSearch | None) -> pl.DataFrame:
    source = ", ".join(part.label for part in parts)
    table = pl.concat([part.table for part in parts], how="diagonal").drop("source_file", "source_row", strict=False)
    origins = pl.concat(
        pl.DataFrame({"source_row": range(1, part.table.height + 1)}).with_columns(part=pl.lit(number))
        for number, part in enumerate(parts)
    )
    if not has_header(table) and search:
        mapping = _with_guesses(table, mapping, search, parts[0])
    if search and mapping.get("image") and has_header(table) and search.holds(mapping["image"], parts[0].folder):
        raise SeqaError(f"{source} has no header: its first row names an image. Give numbers, as in --column image=1.")
    conversations = _conversation_column(table, mapping)
    if conversations:
        table, origins = _turn_by_turn(table, origins, conversations, mapping)
        mapping = {ours: theirs for ours, theirs in mapping.items() if column_name(theirs) != conversations}

    def place(row: int) -> str:
        return f"{parts[origins['part'][row]].label}: data row {origins['source_row'][row]}"

    standard = standard_table(table, _names(table, mapping), mapping, source, place)
    images = image_columns(table.columns, standard.columns, is_chosen="image" in mapping)
    columns = standard.columns | {"image": ", ".join(images)}
    if conversations:
        made = set(table.columns) - set(parts[0].table.columns)
        columns |= {ours: conversations for ours, theirs in columns.items() if theirs in made}
    for name in ("image", "question", "answer"):
        if not columns.get(name):
            raise missing_column(name, table, COLUMNS, source)
    for note in (columns_note(columns), *standard.notes):
        log.info(f"{source}: {note}")

    rows = standard.table.drop(set(images) - set(standard.columns), strict=False).with_columns(
        origins["source_row"], source_file=pl.Series([part.label for part in parts]).gather(origins["part"])
    )
    if parts[0].split:
        rows = rows.with_columns(split=pl.Series([part.split for part in parts]).gather(origins["part"]))
    paths = named_images(table, images, place)
    if search:
        paths = _found(paths, rows, [parts[part].folder for part in origins["part"]], search, place)
    lists = pl.Series(paths, dtype=pl.List(pl.String))
    return rows.with_columns(image=lists.list.first(), more_images=lists.list.slice(1))


def _found(
    names: Sequence[Sequence[str]], rows: pl.DataFrame, folders: Sequence[Path], search: ImageSearch, place: Place
) -> list[list[str]]:
    """The paths of each row's images. `folders` has the folder of each row's table."""
    spellings = rows["split"].fill_null("").to_list() if "split" in rows.columns else [""] * rows.height
    splits = {spelling: split_named(spelling) for spelling in set(spellings)}
    return [
        [search.find(name, folders[row], splits[spellings[row]], partial(place, row)) for name in names[row]]
        for row in range(rows.height)
    ]


def _names(table: pl.DataFrame, mapping: Mapping[str, str]) -> Names:
    """The names to look for in this table."""
    names = dict(COLUMNS)
    answers = candidates(table, COLUMNS["answer"], mapping)
    if "answer" in answers:  # Beside it, a `label` is a class and a `solution` an explanation.
        names["answer"] = ("answer",)
    elif not answers:
        names["answer"] = TRAINING_ANSWERS
    return names


def _conversation_column(table: pl.DataFrame, mapping: Mapping[str, str]) -> str | None:
    """The column that holds the questions within conversations, if any does."""
    if "question" in mapping:
        names = [column_name(mapping["question"])]
    else:
        names = candidates(table, ("question", *CONVERSATION_NAMES), mapping)
    if not names or names[0] not in table.columns:
        return None
    holds_conversations = any(exchanges(cell) for cell in table[names[0]].head(GUESSED_ROWS))
    return names[0] if holds_conversations else None


def _turn_by_turn(
    table: pl.DataFrame, origins: pl.DataFrame, column: str, mapping: Mapping[str, str]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A row for each question of each conversation. A row with no conversation stays, and has no question."""
    found = [exchanges(cell) or [Exchange("", None, ())] for cell in table[column]]
    rows = [row for row, turns in enumerate(found) for _ in turns]
    turns = [turn for turns in found for turn in turns]
    table = table.drop(column)[rows]
    new: dict[str, list[str | None]] = {
        "question": [turn.question for turn in turns],
        "answer": [turn.answer for turn in turns],
        "image": [as_text(list(turn.images)) if turn.images else None for turn in turns],
    }
    for name, cells in new.items():
        is_named_by_user = column_name(mapping.get(name, column)) != column
        has_its_own_column = name != "question" and (is_named_by_user or candidates(table, [name], mapping))
        if any(cells) and not has_its_own_column:
            table = table.with_columns(pl.Series(name, cells, pl.String))
    return table, origins[rows]


def _with_guesses(table: pl.DataFrame, mapping: Mapping[str, str], search: ImageSearch, part: Part) -> dict[str, str]:
    """The user's choices for a table without a header, and those that its cells leave no doubt about."""
    chosen = dict(mapping)
    first_rows = table.head(GUESSED_ROWS).fill_null("")

    def choose(ours: str, fitting: Sequence[str]) -> None:
        free = [name for name in fitting if name not in map(column_name, chosen.values())]
        if len(free) == 1:
            chosen.setdefault(ours, free[0])

    def names_images(column: pl.Series) -> bool:
        return all(search.holds(name, part.folder, part.split) for name in column)

    choose("question", [column.name for column in first_rows if column.str.contains(r"\?").sum() > len(column) / 2])
    choose("image", [column.name for column in first_rows if names_images(column)])
    if not part.split:
        choose("split", [column.name for column in first_rows if all(map(split_named, column))])
    # Only in the usual order is the answer beyond doubt: the image, perhaps a category, the question, the answer.
    in_use = [name for name in table.columns if filled(table[name]) and name != chosen.get("split")]
    if len(in_use) > 2 and in_use[-2] == chosen.get("question"):
        choose("answer", in_use[-1:])
    return chosen
