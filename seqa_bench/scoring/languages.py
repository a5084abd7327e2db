"""Rows in another language than the dataset's, as in a tool's results on all of SLAKE."""

import polars as pl

from seqa_bench.scoring.evidence import asked_questions
from seqa_core.rows import question_keys

OTHER_SCRIPT = r"[\p{Letter}--\p{Latin}--\p{Greek}--\p{Common}]"
"""A letter that no English question has. Medical ones have Greek letters."""


def in_other_languages(file: pl.DataFrame, rows: pl.DataFrame) -> pl.Series:
    """For each of the file's rows, whether it is in a language that the dataset's `rows` lack.

    The dataset has a language if it has any of the file's rows in that language.
    """
    no_row = pl.repeat(False, file.height, eager=True)
    if "language" in file.columns:
        languages = file["language"].str.to_lowercase().fill_null("")
    elif "question" in file.columns:
        languages = file["question"].str.contains(OTHER_SCRIPT).fill_null(False)
    else:
        return no_row
    if languages.n_unique() == 1:
        return no_row
    if "question" in file.columns:
        known = question_keys(rows["question"])
        is_known = asked_questions(file["question"], known).is_in(known.implode())
    elif "id" in file.columns:
        is_known = file["id"].is_in(rows["id"].implode())
    else:
        return no_row
    shared = languages.filter(is_known).unique()
    return ~languages.is_in(shared.implode()) if len(shared) else no_row
