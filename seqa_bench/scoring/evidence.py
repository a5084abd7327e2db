"""What a predictions file and a dataset both say of a row, in a form in which the two can be compared."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Self

import polars as pl

from seqa_core.example import OPTION_LETTERS
from seqa_core.rows import question_keys
from seqa_metrics.normalization import normalize_answers

OPTION_KEY = pl.element().str.to_lowercase().str.replace_all(r"[\s.]+", " ").str.strip_chars()
"""The form in which the options of a list are compared."""


@dataclass(frozen=True)
class Evidence:
    """Two tables with those of `question`, `answer`, `options` and `image_id` that both sides have."""

    theirs: pl.DataFrame
    ours: pl.DataFrame

    @classmethod
    def of(cls, file: pl.DataFrame, rows: pl.DataFrame, image_ids: Sequence[pl.Series]) -> Self:
        """The evidence of a predictions file and of a dataset's rows, whose images may go by several `image_ids`."""
        pairs = []
        if "question" in file.columns:
            ours = question_keys(rows["question"])
            pairs.append((asked_questions(file["question"], ours), ours))
        if "answer" in file.columns:
            pairs.append(_answers(file, rows))
        if "options" in file.columns and "options" in rows.columns:
            pairs.append((_option_sets(file), _option_sets(rows)))
        if "image_id" in file.columns:
            for names in image_ids:
                if images := _image_names(file["image_id"], names):
                    pairs.append(images)
                    break
        return cls(pl.DataFrame([theirs for theirs, _ in pairs]), pl.DataFrame([ours for _, ours in pairs]))

    @property
    def is_enough(self) -> bool:
        """Whether it is enough to confirm a match. An image has many rows, so images alone are not."""
        return "question" in self.theirs.columns or "answer" in self.theirs.columns


def asked_questions(prompts: pl.Series, known_keys: pl.Series) -> pl.Series:
    """The `question_key` of each prompt, without the words that a tool put around a known question.

    Only words that stand around several questions are taken off: "is it normal in size" is not "is it normal".
    """
    keys = question_keys(prompts.fill_null("?"))
    known = known_keys.unique()
    unknown_prompts = keys.unique()
    unknown_prompts = unknown_prompts.filter(~unknown_prompts.is_in(known.implode()))
    if unknown_prompts.is_empty():
        return keys
    inside = (" " + unknown_prompts + " ").str.extract_many((" " + known + " ").to_list(), overlapping=True)
    parts = {
        prompt: f" {prompt} ".partition(max(found, key=len))
        for prompt, found in zip(unknown_prompts, inside.to_list(), strict=True)
        if found
    }
    uses = Counter((before, after) for before, _, after in parts.values())
    return keys.replace(
        {prompt: question.strip() for prompt, (before, question, after) in parts.items() if uses[before, after] > 1}
    )


def _answers(file: pl.DataFrame, rows: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
    """The file's references and the dataset's. If the file gives the options' letters, so does the dataset."""
    theirs, ours = (_answer_keys(table["answer"]) for table in (file, rows))
    if "options" in file.columns or "options" not in rows.columns:
        return theirs, ours
    letters = [
        OPTION_LETTERS[options.index(answer)] if answer in (options or ()) else answer
        for options, answer in rows.select("options", "answer").iter_rows()
    ]
    lettered = _answer_keys(pl.Series("answer", letters, pl.String))
    gives_letters = theirs.is_in(lettered.implode()).sum() > theirs.is_in(ours.implode()).sum()
    return theirs, lettered if gives_letters else ours


def _answer_keys(answers: pl.Series) -> pl.Series:
    """A tool may have taken the punctuation out of its references."""
    distinct = answers.fill_null("").unique()
    keys = normalize_answers(distinct).str.replace_all(r"[\W_]+", " ").str.strip_chars()
    return answers.fill_null("").replace(distinct, keys)


def _option_sets(table: pl.DataFrame) -> pl.Series:
    """A tool may have shuffled the options."""
    return table["options"].list.eval(OPTION_KEY).list.sort().list.join(" | ").fill_null("")


def _image_names(theirs: pl.Series, ours: pl.Series) -> tuple[pl.Series, pl.Series] | None:
    """Names without their suffix, and the file's without the folders that the dataset does not name.

    None if the tool names images in its own way.
    """

    def bare(name: str) -> str:
        return name.lower().replace("\\", "/").removesuffix(PurePosixPath(name.lower()).suffix)

    def ending(name: str) -> str:
        starts = [0, *(slash.end() for slash in re.finditer("/", name))]
        return next((name[start:] for start in starts if name[start:] in known), name)

    theirs, ours = theirs.fill_null("?"), ours.fill_null("?")
    ours = ours.replace({name: bare(name) for name in ours.unique()})
    known = set(ours.unique())
    theirs = theirs.replace({name: ending(bare(name)) for name in theirs.unique()})
    return (theirs, ours) if known.intersection(theirs.unique()) else None
