"""Multiple-choice rows: the stem, the options' texts, and the text of the right one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from seqa_core.errors import SeqaError
from seqa_core.example import OPTION_LETTERS, Example
from seqa_core.questions.answers import (
    RivalAnswers,
    accepted_answers,
    as_number,
    by_letter,
    by_text,
    letters_of_all_that_apply,
)
from seqa_core.questions.options import Written, options_in_cells, options_in_text

Place = Callable[[int], str]
"""Names a row, given by its index, in a message: "test.csv: data row 3"."""

WITHHELD = ["?"]
"""How a test split hides its answers."""


@dataclass(frozen=True)
class Case:
    """A row that has options."""

    row: int
    question: str | None
    stem: str | None
    options: tuple[str, ...]
    is_in_text: bool
    """Whether only the question's text lists the options."""
    cells: Mapping[str, str | None]
    """The cell of each column that could be the reference."""

    def answers(self, column: str) -> list[str]:
        """What one of those columns accepts."""
        answers = accepted_answers(self.cells[column])
        return [] if answers == WITHHELD else answers


class Choice(NamedTuple):
    """A multiple-choice row in our schema. Without `options`, they are in the question, and the answer is letters."""

    question: str | None
    options: list[str] | None
    answer: str | None
    other_answers: list[str] | None = None


def find_case(
    row: int, question: str | None, option_cells: Sequence[str | None], cells: Mapping[str, str | None], place: Place
) -> Case | None:
    """The row as a case, if its cells or its question hold options."""
    options = options_in_cells(option_cells) if option_cells else ()
    if options is None:
        raise SeqaError(
            f"{place(row)} has options that cannot be told apart. Put | between them, or give each a column. "
            "If the column holds no options, say --column options= with nothing after it."
        )
    if len(options) > len(OPTION_LETTERS):
        raise SeqaError(f"{place(row)} has {len(options)} options. The limit is {len(OPTION_LETTERS)}.")
    written = options_in_text(question or "")
    if options:
        stem = written.stem if written and _repeats(written, options) else question
        return Case(row, question, stem, options, is_in_text=False, cells=cells)
    if written and written.stem:
        return Case(row, question, written.stem, written.options, is_in_text=True, cells=cells)
    return None


def _repeats(written: Written, options: Sequence[str]) -> bool:
    """Whether a question lists the options that its row also has in cells of their own."""
    has_as_many = len(written.options) == len(options)
    return bool(written.stem) and has_as_many and by_text(written.options[0], options) is not None


class Numbering(NamedTuple):
    """How one column names the right option: `form` is text, letter, number or mixed. Numbers count from `first`."""

    form: str
    first: int = 0

    def option(self, answer: str, options: Sequence[str]) -> int | None:
        """The index of the option that an answer of this column names."""
        if self.form == "number":
            number = as_number(answer)
            if number is None or not 0 <= number - self.first < len(options):
                return None
            return number - self.first
        index = None if self.form == "letter" else by_text(answer, options)
        return by_letter(answer, options) if index is None else index


def numberings(cases: Sequence[Case], columns: Sequence[str], source: str) -> dict[str, Numbering]:
    """The form of each column's answers. All rows decide it together, since "2" or "B" may be an option's text too."""
    found = {column: _numbering(cases, column) for column in columns}
    known = {column: numbering for column, numbering in found.items() if numbering}
    if columns and not known:
        raise SeqaError(
            f"{source}: the column {columns[0]} gives each answer as an option's number, but does not show whether the "
            "first option is 0 or 1. Write the answers as letters, or as the options' texts."
        )
    return known


def choice(case: Case, forms: Mapping[str, Numbering], source: str, place: Place) -> Choice | None:
    """The row in our schema. None if what looked like options in its question were none."""
    given = {column: answers for column in forms if (answers := case.answers(column))}
    for column, answers in given.items():
        if letters := _letters_kept(case, column, answers):
            written_out = Example((), case.stem or "", case.options).text
            return Choice(case.question if case.is_in_text else written_out, None, ", ".join(letters))
    named = {}
    for column, answers in given.items():
        indices = [forms[column].option(answer, case.options) for answer in answers]
        texts = [case.options[index] for index in indices if index is not None and case.options[index]]
        if texts:
            named[column] = list(dict.fromkeys(texts))
    if not given:
        return Choice(case.stem, list(case.options), None)
    if not named:
        if case.is_in_text:
            return None
        raise SeqaError(
            f"{place(case.row)} has an answer, in the column {next(iter(given))}, that names none of its "
            f"{len(case.options)} options. Give an option's letter or text, or choose with --column answer=NAME."
        )
    (first, texts), *others = named.items()
    differing = [column for column, other_texts in others if other_texts[0] != texts[0]]
    if differing:
        raise rivals(source, first, differing[0], place(case.row))
    return Choice(case.stem, list(case.options), texts[0], texts[1:] or None)


def rivals(source: str, one: str, other: str, where: str) -> RivalAnswers:
    """The error for two columns that could be the reference."""
    return RivalAnswers(
        f"{source} has both {one} and {other}, and either could be the reference answer. They differ in "
        f"{where.removeprefix(f'{source}: ')}. Choose with --column answer=NAME."
    )


def _letters_kept(case: Case, column: str, answers: Sequence[str]) -> list[str]:
    """The letters of a row that keeps its options in its question, or an empty list for any other row.

    A row with `options` has one right answer. So a row with several keeps its letters, and so does one that may
    have several: its options are only in its text, and its answer is a list.
    """
    is_list = (case.cells[column] or "").lstrip().startswith("[")
    if case.is_in_text and is_list and len(answers) == 1 and answers[0] in list(OPTION_LETTERS[: len(case.options)]):
        return list(answers)
    return letters_of_all_that_apply(answers, case.options)


def _numbering(cases: Sequence[Case], column: str) -> Numbering | None:
    """How a column names the right option. It is `None` for numbers that could count from 0 or from 1."""
    pairs = [(answer, case.options) for case in cases for answer in case.answers(column)]
    if all(by_text(*pair) is not None for pair in pairs):
        return Numbering("text")
    if all(by_letter(*pair) is not None for pair in pairs):
        return Numbering("letter")
    numbers = [(number, len(options)) for answer, options in pairs if (number := as_number(answer)) is not None]
    if len(numbers) < len(pairs):
        return Numbering("mixed")
    firsts = [first for first in (0, 1) if all(0 <= number - first < count for number, count in numbers)]
    if not firsts:
        return Numbering("mixed")
    return Numbering("number", firsts[0]) if len(firsts) == 1 else None
