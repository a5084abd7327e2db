"""A question or a rewrite, in the form in which the guard compares them."""

import re
from functools import cached_property, lru_cache

from seqa_core.rows import question_key
from seqa_datasets.guard.form import question_form
from seqa_datasets.guard.lexicon import read_terms
from seqa_datasets.guard.spelling import american
from seqa_metrics.normalization import NUMBER_WORDS

_ROMAN = {"i": "1", "ii": "2", "iii": "3", "iv": "4", "v": "5", "vi": "6"}
_GRADED = ("grade", "stage", "type", "class", "level", "zone", "category", "group", "vitamin", "hepatitis")
_BOUNDS = {"over": "more than", "above": "more than", "beyond": "more than", "under": "less than", "below": "less than"}
"""What these mean before a number."""
_READ_IN_CONTEXT = frozenset((*_GRADED, *_BOUNDS))
# What would be lost or misread once a sentence is cut into words.
_SPELLED_OUT = re.compile(
    r"(?P<negation>(?:\bca|\bwo)?n['\u2019]t\b)|(?<=\d)(?P<unit>[cm]m|x)\b"
    rf"|\b(?P<bound>{'|'.join(_BOUNDS)})(?= (?:\d|(?:half|{'|'.join(NUMBER_WORDS)})\b))"
    rf"|\b(?:{'|'.join(_GRADED)}) (?:a|{'|'.join(_ROMAN)})\b"
)
_RATIO = re.compile(r"(?<=\b[A-Z])[:/](?=[A-Z]\b)")  # As in "N:C", which is one acronym.
_LETTER_A = re.compile(r"(?<=[a-z] )A\b")
_MAY_NEED_SPELLING_OUT = re.compile(r"\d[cmxCMX]|['\u2019][tT]| A\b|[:/][A-Z]\b")
"""With `_READ_IN_CONTEXT`, a quick test that spares most sentences the patterns above."""

wording = lru_cache(maxsize=256)(question_key)
"""`question_key`, which the rules, the guard and the allocation each need of the same rewrite in turn."""


class Sentence:
    """A question or a rewrite, analysed.

    Attributes:
        text, lower: The text as it was given, and in lower case.
        key: The text without case and punctuation.
        words: Its words in American spelling, with contractions and the like spelled out.
        terms: Its words and the lexicon's phrases, in order.
        content: Those terms that are not everyday words.
        concepts: What those terms mean.
        form: `closed`, `open`, or `None` if the words allow both.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.lower = text.lower()
        self.key = wording(text)
        words = self.key.split()
        if _MAY_NEED_SPELLING_OUT.search(text) or not _READ_IN_CONTEXT.isdisjoint(words):
            lettered = _LETTER_A.sub("alpha", _RATIO.sub("", text)).lower()
            words = question_key(_SPELLED_OUT.sub(_spell_out, lettered)).split()
        self.words = list(map(american, words))
        self.terms = read_terms(self.words)
        self.content = [term for term in self.terms if term.concepts]
        self.concepts = [concept for term in self.content for concept in term.concepts]
        self.form = question_form(text)

    def count(self, concept: str) -> int:
        """How many of its terms hold a concept."""
        return sum(concept in term.concepts or concept in term.parts for term in self.content)

    @cached_property
    def acronyms(self) -> set[str]:
        return {acronym.lower() for acronym in re.findall(r"\b([A-Z]{2,6})s?\b", _RATIO.sub("", self.text))}


def _spell_out(match: re.Match[str]) -> str:
    if match["negation"]:
        return " not"
    if match["bound"]:
        return _BOUNDS[match["bound"]]
    if match["unit"]:
        return f" {match['unit']}"
    # In "type A" and "grade I", these are no article and no pronoun.
    name, grade = match[0].split()
    return f"{name} {_ROMAN.get(grade, 'alpha')}"
