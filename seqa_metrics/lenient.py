"""Finds a short answer in a generative model's sentence, by whole words and with regard to negation."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from seqa_core.rows import question_key
from seqa_metrics.normalization import normalize_answer

_CLAUSE_END = re.compile(r"[,;:!?()\n]|\.(?!\d)|\s-\s|\b(?:but|however|although|while|whereas|because)\b")
_DENIES_WHAT_FOLLOWS = frozenset(
    ("no", "not", "non", "without", "never", "neither", "nor", "cannot", "than", "instead", "absence", "unlike")
)
_DENIES_ITS_SUBJECT = re.compile(
    r"\b(?:not|cannot) (?:be )?(?:seen|present|visible|shown|identified|evident|noted|observed|detected|found|affected|"
    r"involved|used)\b|\b(?:is|are|was|were) (?:absent|unlikely|excluded|ruled out)\b"
)
_HEDGE = re.compile(
    r"\b(?:whether|if|unclear|uncertain|unsure|unable|impossible|may|might|possibl[ey]|"
    r"(?:cannot|not) (?:be )?(?:determin\w+|tell|say|know|sure|exclude\w*|rule\w*))\b"
)
_BARE_NO = re.compile(r"(?:^|\b(?:is|or|and|yes|say) )no(?:$| (?:or|and|yes|it|there|this|they|i|no)\b)")
_FILLER_WORDS = """is are was were do does did can could has have be there this that these it any of in on at to you we
see seen image picture scan patient s show shows shown present visible evidence sign signs contain contains look looks
appear appears"""
_FILLER = frozenset(_FILLER_WORDS.split())
RIVALS = (
    {"left", "right", "bilateral", "both"},
    {"upper", "lower", "middle"},
    {"superior", "inferior"},
    {"anterior", "posterior"},
    {"medial", "lateral"},
    {"normal", "abnormal"},
    {"benign", "malignant"},
    {"acute", "chronic"},
    {"ct", "mri", "xray", "ultrasound"},
    {"t1", "t2"},
    {"axial", "coronal", "sagittal"},
    {"pa", "ap"},
    {"male", "female"},
    {"black", "white", "gray"},
    {"hyperdense", "hypodense", "isodense"},
    {"hyperintense", "hypointense", "isointense"},
)
"""Answers that exclude each other."""


class Clause(NamedTuple):
    text: str
    asserted: list[str]
    denied: list[str]


def states_answer(reply: str, reference: str, question: str = "") -> bool:
    """Whether the reply asserts the reference, and no rival to it.

    >>> states_answer("This is an MRI, not a CT.", "MRI"), states_answer("This is an MRI, not a CT.", "CT")
    (True, False)
    """
    wanted, clauses = words(reference), _clauses(reply)
    if wanted in (["yes"], ["no"]):
        return _stances(clauses, question) == set(wanted)
    parts = _clauses(reference)
    found = all(any(_holds(clause, part) for clause in clauses) for part in parts)
    return bool(parts) and found and not _has_rival(clauses, wanted, question)


def words(text: str) -> list[str]:
    return list(_words(text))


@lru_cache(maxsize=65536)
def _words(text: str) -> tuple[str, ...]:
    text = re.sub(r"(?i)\bcan['\u2019]t\b", "cannot", text)
    text = re.sub(r"(?i)\bx[- ]ray", "xray", re.sub(r"n['\u2019]t\b", " not", text))
    return tuple(question_key(normalize_answer(text)).split())


def _clauses(text: str) -> list[Clause]:
    clauses = []
    for part in _CLAUSE_END.split(text.lower()):
        tokens = words(part)
        joined = " ".join(tokens)
        cue = next((i for i, token in enumerate(tokens) if token in _DENIES_WHAT_FOLLOWS), len(tokens))
        if _DENIES_ITS_SUBJECT.search(joined) or re.search(r"\b(?:negative for|free of|no longer)\b", joined):
            cue = 0
        if tokens:
            clauses.append(Clause(joined, tokens[:cue], tokens[cue:]))
    return clauses


def _holds(clause: Clause, part: Clause) -> bool:
    """A reference that has a negation of its own, such as "not seen", is looked for in the whole clause."""
    return f" {part.text} " in f" {clause.text if part.denied else ' '.join(clause.asserted)} "


def _stances(clauses: Sequence[Clause], question: str) -> set[str]:
    """Yes or no, said outright or by repeating all that the question asks about."""
    stances = set()
    asked = set(words(question))
    topic = set() if asked & _DENIES_WHAT_FOLLOWS else asked - _FILLER
    for clause in clauses:
        tokens = clause.text.split()
        if "yes" in tokens:
            stances.add("yes")
        if _BARE_NO.search(clause.text):
            stances.add("no")
        elif topic and topic <= set(tokens) and not _HEDGE.search(clause.text) and not _has_opposite(tokens, topic):
            stances.add(
                "yes"
                if topic <= set(clause.asserted) and not clause.denied
                else "no"
                if topic & set(clause.denied)
                else ""
            )
    # An echo of the question is no answer.
    return set() if [clause.text for clause in clauses] == [" ".join(words(question))] else stances - {""}


def _has_opposite(tokens: Sequence[str], topic: set[str]) -> bool:
    return any(group & topic and group.intersection(tokens) - topic for group in RIVALS)


def _has_rival(clauses: Sequence[Clause], wanted: list[str], question: str) -> bool:
    asked = words(question)
    options = {asked[j] for i, word in enumerate(asked) if word == "or" for j in (i - 1, i + 1) if 0 <= j < len(asked)}
    rivals = {word for group in (*RIVALS, options) if group.intersection(wanted) for word in group}
    if "or" not in asked:  # "Right of the left kidney" only repeats a landmark.
        rivals -= {word for word, after in pairwise(asked) if any(f"{word} {after}" in c.text for c in clauses)}
    said = [word for clause in clauses for word in clause.asserted]
    if len(wanted) == 1 and wanted[0].isdigit():
        rivals |= {word for word in said if word.isdigit() and word not in asked}
    text = " ".join(said)
    offered = "or" not in wanted and (f"{wanted[-1]} or " in text or f" or {wanted[0]}" in text)
    return offered or bool(rivals.difference(wanted).intersection(said))
