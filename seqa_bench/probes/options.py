"""MMBench's circular evaluation: a multiple-choice question with its options rotated."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import polars as pl

from seqa_bench.display.table import percent
from seqa_bench.examples import examples_of
from seqa_bench.probes.probe import Probe
from seqa_core.example import Example
from seqa_metrics.grading import right_place
from seqa_metrics.reading.options import split_options, with_listed_options

if TYPE_CHECKING:
    from seqa_bench.evaluation.questions import Questions

KEEPS_ITS_PLACE = re.compile(
    r"(?i)\b(?:of|all|both) (?:the )?(?:above|these|them|options|choices|listed)\b"
    r"|^\W*(?:none|neither|both|all|others?)\W*$"
)
_LABEL = r"\(?[a-h]\)?"
NAMES_OTHER_OPTIONS = re.compile(
    rf"(?i)\W*(?:(?:both|neither|either|only|options?) )?{_LABEL}(?:(?:\s*[,&+/]|,? (?:and|n?or))\s*{_LABEL})+(?!\w)"
)
"""An option such as "Both A and B" would change its meaning in any rotation."""


class Options(Probe):
    """The answer must name the same option's text wherever that option stands."""

    order = 30

    def variants(self, questions: "Questions") -> pl.DataFrame:
        """A right answer that is a letter would not follow its option, so it first becomes that option's text."""
        originals = questions.originals
        answers = [
            answer if example.options else _as_listed(answer, example.question)
            for example, answer in zip(examples_of(originals), originals["answer"], strict=True)
        ]
        return self._variants_of(originals.with_columns(answer=pl.Series(answers, dtype=pl.String)))

    def vary(self, example: Example, answer: str) -> list[Example]:
        """Each rotation of the options. Those that the question itself lists are rotated within its text.

        >>> Options().vary(Example((), "Which?", ("CT", "MRI")), "CT")[0].options
        ('MRI', 'CT')
        >>> Options().vary(Example((), "Which? (A) CT (B) MRI"), "CT")[0].question
        'Which? (A) MRI (B) CT'
        """
        if example.options:
            return [example._replace(options=options) for options in rotations(example.options)]
        _, listed = split_options(example.question)
        if answer not in listed:  # It has several right options, or what looks like a list is none.
            return []
        variants = []
        for options in rotations(listed):
            question = with_listed_options(example.question, options)
            if split_options(question)[1] == options:  # In another place, "E. coli" could read as a fifth option.
                variants.append(example._replace(question=question))
        return variants

    def describe(self, figures: Mapping[str, Any]) -> str:
        share = percent(figures["failure_rate"])
        return f"With the options rotated, it names another one, or none, for {share} of questions."


def rotations(options: tuple[str, ...]) -> list[tuple[str, ...]]:
    """The other orders in which each option takes each place once.

    >>> rotations(("CT", "MRI", "PET", "None of the above"))
    [('MRI', 'PET', 'CT', 'None of the above'), ('PET', 'CT', 'MRI', 'None of the above')]
    """
    if any(NAMES_OTHER_OPTIONS.match(option) for option in options):
        return []
    moving = [place for place, option in enumerate(options) if not KEEPS_ITS_PLACE.search(option)]
    orders = []
    for shift in range(1, len(moving)):
        order = list(options)
        for place, source in zip(moving, moving[shift:] + moving[:shift], strict=True):
            order[place] = options[source]
        orders.append(tuple(order))
    return orders


def _as_listed(answer: str, question: str) -> str:
    """The text of the option that an answer names among those that its question lists, or else the answer."""
    _, listed = split_options(question)
    place = right_place(answer, listed) if listed else None
    return answer if place is None else listed[place]
