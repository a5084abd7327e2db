"""The names that other tools and people give to our columns."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from seqa_core.errors import SeqaError, unknown
from seqa_core.tables import column_name, filled
from seqa_core.tables.cells import known_names

Names = Mapping[str, Sequence[str]]
"""Our name for each column, and the names to look for, in order."""

NAMES: dict[str, Sequence[str]] = {
    "id": ("id", "qid", "question_id"),
    "group_id": ("group_id",),
    "image_id": ("image_id",),
    "question": ("question", "query", "question_text", "questions", "problem", "prompt", "q", "instruction", "input"),
    "options": ("options", "choices", "answer_choices", "answer_options"),
    "answer": (
        *("answer", "answers", "answer_text", "reference", "references", "reference_answer", "ref_answer"),
        *("ground_truth", "groundtruth", "ground_truth_answer", "gt", "gt_answer", "gt_ans", "answer_gt"),
        *("gt_response", "gt_label", "gold", "gold_answer", "gold_label", "true_answer", "true_label", "truth"),
        *("correct_answer", "expected_answer", "expected_output", "target", "target_answer"),
        *("label", "labels", "gpt4_answer", "solution"),
    ),
    "other_answers": ("other_answers",),
    "answer_type": ("answer_type", "a_type"),
    "patient": (
        *("patient_id", "patientid", "mrn", "patient_mrn", "medical_record_number", "patient_number", "patient_no"),
        *("pat_id", "subject_id", "subjectid", "participant_id", "patient", "patient_name", "patientname"),
        *("case_id", "caseid", "case_number", "case_no", "subject", "case"),
    ),
}


def all_names(names: Names, mapping: Mapping[str, str]) -> set[str]:
    """Every name that is looked for. `mapping` is the user's own choice, from our name to theirs.

    >>> sorted(all_names({"id": ("id", "qid")}, {"question": "Frage"}))
    ['frage', 'id', 'qid']
    """
    chosen = {column_name(name) for name in mapping.values() if name}
    return {name for options in names.values() for name in options} | chosen


def candidates(table: pl.DataFrame, names: Sequence[str], mapping: Mapping[str, str]) -> list[str]:
    """The table's columns among `names` that the user has not named for something else.

    Empty columns count only if all are empty.
    """
    named = set(map(column_name, mapping.values()))
    present = [name for name in names if name in table.columns and name not in named]
    return [name for name in present if filled(table[name])] or present


def choose_columns(table: pl.DataFrame, names: Names, mapping: Mapping[str, str], source: Path | str) -> dict[str, str]:
    """The table's column for each of ours that it has. A name that `mapping` leaves empty gets none.

    >>> table = pl.DataFrame({"qid": ["1"], "frage": ["Wo?"], "case": ["upper"]})
    >>> choose_columns(table, NAMES, {"question": "Frage", "patient": ""}, "t.csv")
    {'id': 'qid', 'question': 'frage'}
    """
    for ours, theirs in mapping.items():
        if ours not in names:
            raise unknown("column", ours, names)
        if theirs and column_name(theirs) not in table.columns:
            raise SeqaError(f"{source} has no column {theirs!r}. It has: {', '.join(table.columns)}.")
    chosen = {}
    for ours, options in names.items():
        found = [column_name(mapping[ours])] if ours in mapping else candidates(table, options, mapping)
        if found and found[0]:
            chosen[ours] = found[0]
    return chosen


def has_header(table: pl.DataFrame) -> bool:
    """Whether a table's columns have names, and not only numbers."""
    return not all(name.isdecimal() for name in table.columns)


def missing_column(ours: str, table: pl.DataFrame, names: Names, source: Path | str) -> SeqaError:
    """The error for a table that lacks a column which is needed. `names` were looked for."""
    if not has_header(table):
        return SeqaError(
            f"{source} has no header, so its columns are numbered {table.columns[0]} to {table.columns[-1]}. "
            f"Say which is the {ours} with --column {ours}=NUMBER."
        )
    if not known_names(table.columns, all_names(names, {})):
        # What was taken for the header may be a patient's row, so the message does not show it.
        return SeqaError(
            f"{source} has no {ours} column, and no other with a known name. Name it with --column {ours}=NAME, "
            f"or with --column {ours}=NUMBER if the file has no header."
        )
    return SeqaError(
        f"{source} has no {ours} column among: {', '.join(table.columns)}. Name it with --column {ours}=NAME."
    )


def columns_note(columns: Mapping[str, str]) -> str:
    """The sentence that tells the user which columns were taken for what.

    >>> columns_note({"question": "question", "answer": "label"})
    'Columns taken: question=question; answer=label.'
    """
    return f"Columns taken: {'; '.join(f'{ours}={theirs}' for ours, theirs in columns.items())}."
