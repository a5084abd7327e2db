"""Finds the tables of a user's dataset, among a folder's files or a file's sheets, and the split of each."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl

from seqa_core.columns import all_names
from seqa_core.errors import SeqaError
from seqa_core.questions import LAYOUT_NAMES
from seqa_core.tables import SUFFIXES, column_name, read_tables
from seqa_core.tables.cells import without_empty_rows
from seqa_datasets.sources.embedded import read_parquet
from seqa_datasets.sources.own_names import ASKING_NAMES, COLUMNS, TRAINING_ANSWERS
from seqa_datasets.sources.own_splits import split_named

_SHARD = re.compile(r"(?i)(.*?[a-z])(?:[-_ ](?:part|shard|chunk)[-_ ]?\d+|[-_ ]\d{1,3}|-\d{5}(?:-of-\d+.*)?)")
"""A piece of a table, such as train-00000-of-00002 or train_part1. A year or a version is none."""


class Part(NamedTuple):
    """One of the tables of a dataset."""

    label: str
    """Names it in a message."""
    table: pl.DataFrame
    split: str | None = None
    """The split of all its rows, if its name gives one."""
    folder: Path = Path()
    """Where its file is."""


def local_parts(path: Path, mapping: Mapping[str, str]) -> list[Part]:
    """The tables in a file, or in those of a folder's files that are named after a split."""
    if path.is_file():
        return _file_parts(path, mapping)
    files = _split_files(path, SUFFIXES) or _split_files(path, [".txt"])
    if not files:
        raise SeqaError(
            f"{path} holds no dataset that seqa wrote, and no tables named after splits, such as train.csv. "
            "To read one table, give its file."
        )
    check_one_table_a_split(path, [file.stem for file in files], [str(file.relative_to(path)) for file in files])
    parts = []
    for file in files:
        first, *others = _file_parts(file, mapping)
        if others:
            raise SeqaError(f"{file} holds several splits, but is named after one. Give the file, not its folder.")
        parts.append(first._replace(split=split_named(file.stem)))
    return parts


def check_one_table_a_split(where: Path | str, names: Sequence[str], labels: Sequence[str] | None = None) -> None:
    """Refuse two tables for one split, unless they are its numbered pieces: one may be an old copy of the other."""
    by_split = defaultdict(list)
    for name, label in zip(names, labels or names, strict=True):
        # Benchmarks have a dev part beside validation, and both are for tuning.
        is_dev = (_whole_of(name) or name.lower()) == "dev"
        by_split["dev" if is_dev else split_named(name) or name].append((name, label))
    for split, tables in by_split.items():
        its_names, shown = zip(*tables, strict=True)
        wholes = {_whole_of(name) for name in its_names}
        are_pieces = len(wholes) == 1 and None not in wholes and len(set(its_names)) == len(its_names)
        if len(tables) > 1 and not are_pieces:
            raise SeqaError(
                f"{where} has {len(tables)} tables for the {split} split: {', '.join(shown)}. Remove those that do not "
                f"belong. If all do, number them as {split}_part1, {split}_part2 and so on."
            )


def _whole_of(name: str) -> str | None:
    """For a numbered piece such as `train_part1`, the name of the whole table."""
    piece = _SHARD.fullmatch(name)
    return piece[1].lower() if piece else None


def _split_files(folder: Path, suffixes: Sequence[str]) -> list[Path]:
    files = (file for pattern in ("*", "data/*") for file in folder.glob(pattern) if file.suffix.lower() in suffixes)
    # Excel keeps a lock file beside an open workbook, and macOS a `._` file beside each copy.
    return sorted(file for file in files if split_named(file.stem) and not file.name.startswith(("~$", ".")))


def _file_parts(path: Path, mapping: Mapping[str, str]) -> list[Part]:
    """A file's one table, or the sheets or JSON keys that are its splits."""
    if path.suffix.lower() == ".parquet":
        tables = {"": without_empty_rows(read_parquet(path))}
        if tables[""].is_empty():
            raise SeqaError(f"{path} has no rows.")
    else:
        tables = read_tables(path, all_names(COLUMNS, mapping) | LAYOUT_NAMES | set(TRAINING_ANSWERS))
    asking = {column_name(mapping["question"])} if "question" in mapping else ASKING_NAMES
    names = [name for name, table in tables.items() if asking.intersection(table.columns) or split_named(name)]
    if len(names) <= 1:
        name = names[0] if names else next(iter(tables))
        return [Part(str(path), tables[name], None, path.parent)]
    if not all(map(split_named, names)):
        raise SeqaError(
            f"{path} holds {len(names)} tables of questions, among them {names[0]!r} and {names[1]!r}. "
            "Name each after its split (train, validation or test), or put them into one."
        )
    check_one_table_a_split(path, names)
    return [Part(f"{path}, table {name}", tables[name], split_named(name), path.parent) for name in names]
