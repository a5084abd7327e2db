"""Finds a question's options: in a column each, together in one cell, or written out in the question."""

import re
from collections.abc import Collection, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from seqa_core.example import OPTION_LETTERS
from seqa_core.questions.prompts import INSTRUCTION, named_images
from seqa_core.tables import as_text, nested_value

_LETTERS = OPTION_LETTERS.lower()
_WORDS = ("option_", "choice_", "option", "choice", "opt_")
COLUMN_SERIES = (
    *([f"{word}{letter}" for letter in _LETTERS] for word in (*_WORDS, "op", "")),
    *([f"{word}{number}" for number in range(first, first + len(_LETTERS))] for first in (0, 1) for word in _WORDS),
)
"""The names of columns that hold one option each, such as `option_a`, `option_b`, …"""
OPTION_SIGNS = r"(?:^|[\s,;(\[])[Bb][.):\]]"
"""A question with options in its text has this, the mark of the second."""

_MARK = re.compile(r"(?<![^\s,;?:])(?P<open>[(\[]?)(?P<letter>[A-Za-z])(?P<close>[.):\]])")
_HEADING = re.compile(
    r"(?i)(?:\b(?:(?:the|answer|candidate|possible)\s)?(?:options|choices)(?: are)?:|^(?:options|choices))$"
)
_LONGEST_HEADING = 30
_LONGEST_INDENT = 8
_AFTER_OPTIONS = re.compile(rf"\n|\s(?=(?=[A-Z]){INSTRUCTION})")
_TEXT_KEYS = ("text", "content", "value", "option", "choice")
_EMPTY = ("", "nan")


class Written(NamedTuple):
    """A question that had its options in its text."""

    stem: str
    options: tuple[str, ...]


def option_columns(columns: Collection[str]) -> list[str]:
    """The columns that hold one option each, in order.

    >>> option_columns(["question", "choice_b", "choice_a"]), option_columns(["q", "a"])
    (['choice_a', 'choice_b'], [])
    """
    for series in COLUMN_SERIES:
        present = list(takewhile(lambda name: name in columns, series))
        if len(present) > 1:
            return present
    return []


def options_in_cells(cells: Sequence[str | None]) -> tuple[str, ...] | None:
    """The options that one cell, or a cell each, holds. None if a cell's text cannot be divided into options.

    >>> options_in_cells([" A:ulna ", "B:radius", ""]), options_in_cells(['{"A": "ulna", "B": "radius"}'])
    (('ulna', 'radius'), ('ulna', 'radius'))
    """
    items = cells if len(cells) > 1 else _items(cells[0] or "")
    if items is None:
        return None
    texts = [named_images(as_text(item) or "").strip() for item in items]
    while texts and texts[-1].lower() in _EMPTY:  # A gap before the end stays, or the later letters would shift.
        texts.pop()
    return _without_letters(texts) if len(texts) > 1 else ()


def options_in_text(text: str) -> Written | None:
    r"""The stem and the options of a question that lists them, on lines of their own or within one.

    >>> options_in_text("Which bone?\nA. ulna\nB. radius\nAnswer with the option's letter.")
    Written(stem='Which bone?', options=('ulna', 'radius'))
    >>> options_in_text("Which is larger, (A) or (B)?") is None
    True
    """
    marks = list(_MARK.finditer(text))
    on_own_lines = [mark for mark in marks if _starts_a_line(text, mark.start())]
    run = _longest_run(on_own_lines) or _longest_run(marks)
    if not run:
        return None
    ends = [mark.start() for mark in run[1:]] + [len(text)]
    *options, rest = (text[mark.end() : end].strip() for mark, end in zip(run, ends, strict=True))
    last, *after = _AFTER_OPTIONS.split(rest, maxsplit=1)
    options = [option.strip().rstrip(",;") for option in (*options, last)]
    if not all(options) or "?" in last:  # The marks stand within a sentence.
        return None
    return Written(_stem(text[: run[0].start()], "".join(after)), tuple(options))


def _items(cell: str) -> Sequence[Any] | None:
    """The options in one cell, or `None` if it has text that cannot be divided."""
    value = nested_value(cell)
    if isinstance(value, dict):
        if isinstance(value.get("text"), list):
            return value["text"]
        if all(re.fullmatch(r"[A-Za-z]|\d\d?", str(key)) for key in value):
            return [value[key] for key in sorted(value, key=lambda key: str(key).upper().zfill(2))]
        return []
    if isinstance(value, list):
        return [_text_of(item) if isinstance(item, dict) else item for item in value]
    if cell.strip().lower() in _EMPTY:
        return []
    if (written := options_in_text(cell)) and not written.stem:
        return written.options
    for separator in ("\n", "|", ";"):
        if separator in cell.strip():
            return cell.split(separator)
    return None


def _text_of(option: dict[str, Any]) -> Any:
    return next((option[key] for key in _TEXT_KEYS if key in option), None)


def _without_letters(texts: Sequence[str]) -> tuple[str, ...]:
    """The options without their letters. If any lacks its own letter, all stay whole, as "E. coli" must."""
    bare = []
    for letter, text in zip(OPTION_LETTERS, texts, strict=False):
        mark = _MARK.match(text)
        if not mark or mark["letter"].upper() != letter or not text[mark.end() :].strip():
            return tuple(texts)
        bare.append(text[mark.end() :].strip())
    return tuple(bare + list(texts[len(bare) :]))


def _starts_a_line(text: str, place: int) -> bool:
    before = text[max(0, place - _LONGEST_INDENT) : place].rstrip(" \t-*")
    return before.endswith("\n") or place == 0


def _longest_run(marks: Sequence[re.Match[str]]) -> list[re.Match[str]]:
    """The most marks of one style that spell A, B, C and so on. Of equal runs, the last: a stem may name panels."""
    runs: dict[tuple[str, str, str], list[re.Match[str]]] = {}
    best: list[re.Match[str]] = []
    for mark in reversed(marks):
        opening, letter, closing = mark.groups()
        run = [mark, *runs.get((opening, chr(ord(letter) + 1), closing), [])]
        runs[opening, letter, closing] = run
        if letter in "Aa" and len(run) > max(len(best), 1):
            best = run
    return best


def _stem(before: str, after: str) -> str:
    """What stands around the options, without their heading and the instruction to answer with a letter."""
    before = before.rstrip(" \t\r\n-*\N{NO-BREAK SPACE}")
    if heading := _HEADING.search(before, max(0, len(before) - _LONGEST_HEADING)):
        before = before[: heading.start()]
    lines = filter(None, map(str.strip, after.splitlines()))
    rest = takewhile(lambda line: not re.match(rf"{INSTRUCTION}|Answer:?$", line), lines)
    return "\n".join([before.strip().removeprefix("Question:").strip(), *rest]).strip()
