"""Reference answers: lists of accepted ones, truth values, answer tags, and the option that an answer names."""

import re
from collections import Counter
from collections.abc import Sequence

from seqa_core.errors import SeqaError
from seqa_core.example import OPTION_LETTERS
from seqa_core.tables import as_text, nested_value

ANSWER_SIGNS = r"(?i)^\s*(?:\[|(?:true|false)\s*$)|</answer>"
"""An answer that `accepted_answers` or `yes_or_no` would change has one of these."""

_TRUTH_VALUES = {"true": "yes", "false": "no"}
_LETTERED = re.compile(
    r"(?:(?:the )?(?:correct )?(?:answer|option|choice)(?: is)?:? *)?[(\[]?(?P<letter>[a-z])(?:[.):\]]+(?P<text>.*))?",
    re.IGNORECASE | re.DOTALL,
)
_SEVERAL_LETTERS = re.compile(r"[A-Z](?:(?:[,;/&] ?|,? and | )?[A-Z])+")


class RivalAnswers(SeqaError):
    """Two columns could be the reference, and they differ.

    Example:
        `standard_table` raises it for a row whose `answer` is "liver" and whose `label` is "spleen".
    """


def accepted_answers(cell: str | None) -> list[str]:
    """The answers that a cell accepts, the commonest first. A list of numbers, such as a box, is one answer.

    >>> accepted_answers('["MR", "MRI", "MRI"]'), accepted_answers("<answer> A </answer>"), accepted_answers("[1, 2]")
    (['MRI', 'MR'], ['A'], ['[1, 2]'])
    """
    if cell is None or not cell.strip():
        return []
    value = nested_value(cell)
    if not isinstance(value, list):
        _, tag, rest = cell.rpartition("<answer>")
        answer, end, _ = rest.partition("</answer>")
        return [answer.strip() if tag and end else cell]
    items = [item.get("answer", item) if isinstance(item, dict) else item for item in value]
    is_nested = any(isinstance(item, list | dict) for item in items)
    if is_nested or (len(items) > 1 and not any(isinstance(item, str) for item in items)):
        return [cell]
    counts = Counter(filter(None, ((as_text(item) or "").strip() for item in items)))
    return [answer for answer, _ in counts.most_common()]


def yes_or_no(answer: str) -> str:
    """A truth value as the word that answers a question. Any other answer comes back as it is.

    >>> yes_or_no("TRUE"), yes_or_no("knee")
    ('yes', 'knee')
    """
    return _TRUTH_VALUES.get(answer.strip().lower(), answer)


def comparable(answer: str) -> str:
    """An answer without its case, spacing and full stop."""
    return " ".join(yes_or_no(answer).casefold().split()).rstrip(".")


def by_text(answer: str, options: Sequence[str]) -> int | None:
    """The index of the option whose text the answer is."""
    if answer in options:
        return options.index(answer)
    texts = list(map(comparable, options))
    return texts.index(comparable(answer)) if comparable(answer) in texts else None


def by_letter(answer: str, options: Sequence[str]) -> int | None:
    """The index of the option whose letter the answer gives, alone or before that option's text.

    >>> [by_letter(answer, ["ulna", "radius"]) for answer in ("b", "(B) radius", "B. cereus", "C")]
    [1, 1, None, None]
    """
    match = _LETTERED.fullmatch(answer.strip())
    if not match or not match["letter"].isascii():
        return None
    index = OPTION_LETTERS.index(match["letter"].upper())
    if index >= len(options):
        return None
    text = match["text"]
    return index if not text or comparable(text) in ("", comparable(options[index])) else None


def as_number(answer: str) -> int | None:
    """The answer as an option's number, if it could be one."""
    match = re.fullmatch(r"\s*([0-9]{1,2})(?:\.0)?\s*", answer)
    return int(match[1]) if match else None


def letters_of_all_that_apply(answers: Sequence[str], options: Sequence[str]) -> list[str]:
    """The letters of an answer that names several options at once, or else an empty list.

    >>> letters_of_all_that_apply(["C", "A"], "wxyz"), letters_of_all_that_apply(["A, C"], "wxyz")
    (['A', 'C'], ['A', 'C'])
    """
    text = ",".join(answers).strip()
    if not _SEVERAL_LETTERS.fullmatch(text) or any(by_text(answer, options) is not None for answer in answers):
        return []
    letters = sorted(re.findall("[A-Z]", text))
    return letters if set(letters) <= set(OPTION_LETTERS[: len(options)]) else []
