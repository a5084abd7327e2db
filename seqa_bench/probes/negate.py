"""After ProbMed: a yes/no question turned into its opposite, by patterns that are sure."""

import re
from collections.abc import Mapping
from typing import Any

import polars as pl

from seqa_bench.display.table import percent
from seqa_bench.probes.probe import Probe
from seqa_core.example import Example
from seqa_metrics import normalize_answer

OPPOSITES = {"yes": "no", "no": "yes", "normal": "abnormal", "abnormal": "normal", "healthy": "unhealthy"}
UNSURE = re.compile(
    r"\b(?:or|and|but|no|not|non|without|either|neither|than|only|all|both|each|every|more|most|less|enough|also|still|"
    r"likely|probably|possibly|some|many|few|several|multiple|one|two|three|that|which|what|who|where|when|why|how|"
    r"if|is|are|was|were|\d+)\b"
    r"|n't|[,;:/()?.]",
    re.IGNORECASE,
)
"""With one of these after its first word, a question may have two parts, or a negation that is no plain opposite."""
SUBJECT = r"(?:the|this|these)(?: (?!any\b)[\w'-]+){1,4}"
PATTERNS = (
    # A bare negative question, such as "Is there no mass?", is answered both ways in English. These are not.
    (r"(is|are) there (?:an? |any )?(?!the |any|some|this )(.+)", r"Is it true that there \1 no \2?"),
    (
        r"does (the|this) (picture|image|scan|patient|study) (contain|show|have|demonstrate) (.+)",
        r"Is it true that \1 \2 does not \3 \4?",
    ),
    (r"is this (an? .+)", r"Is it true that this is not \1?"),
    (r"(is|are) (?!there |this |any)((?:[\w'-]+ ){1,4})present", r"\1 \2absent from the image?"),
)
STATE = re.compile(
    rf"((?:is|are) {SUBJECT}|(?:does|do) {SUBJECT} (?:look|appear)) (normal|abnormal|healthy)", re.IGNORECASE
)


def negation(question: str) -> str | None:
    """The question that has the other answer, or `None` if no pattern is sure of it.

    >>> negation("Is there a mass in the left lung?"), negation("Does the liver look normal?")
    ('Is it true that there is no mass in the left lung?', 'Does the liver look abnormal?')
    >>> negation("Is there a mass or a cyst?")
    """
    first_word, _, rest = " ".join(question.split()).rstrip("?. ").partition(" ")
    if UNSURE.search(rest):
        return None
    text = f"{first_word.lower()} {rest}"
    if match := STATE.fullmatch(text):
        return _capitalised(f"{match[1]} {OPPOSITES[match[2].lower()]}?")
    for pattern, opposite in PATTERNS:
        if match := re.fullmatch(pattern, text, re.IGNORECASE):
            return _capitalised(match.expand(opposite))
    return None


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:]


class Negate(Probe):
    """Asked the opposite of a yes/no question, a model must give the other answer."""

    order = 40

    def vary(self, example: Example, answer: str) -> list[Example]:
        if normalize_answer(answer) not in ("yes", "no") or example.options:
            return []
        opposite = negation(example.question)
        return [example._replace(question=opposite)] if opposite else []

    def right_answer(self, answer: str) -> str:
        return OPPOSITES[normalize_answer(answer)]

    def holds(self, original: pl.Expr, variant: pl.Expr) -> pl.Expr:
        return ((original == "yes") & (variant == "no")) | ((original == "no") & (variant == "yes"))

    def describe(self, figures: Mapping[str, Any]) -> str:
        return f"Asked the opposite, it fails to flip its answer for {percent(figures['failure_rate'])} of questions."
