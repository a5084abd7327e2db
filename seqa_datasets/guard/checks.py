"""The guard's checks. Each gives a reason to reject a rewrite, or nothing."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

from seqa_core.rows import question_key
from seqa_datasets.guard.content import Change, unexplained_change
from seqa_datasets.guard.form import is_assertion, is_bare_phrase, is_chatter
from seqa_datasets.guard.language import foreign_language
from seqa_datasets.guard.lexicon import section
from seqa_datasets.guard.roles import CONVERSES, changed_roles, is_converse, keeps_order, swaps_and_for_or
from seqa_datasets.guard.sentence import Sentence
from seqa_datasets.guard.spelling import CACHED_WORDS
from seqa_metrics.normalization import normalize_answer

_EITHER = re.compile(r"\b(?:or|versus|vs)\b")
_AMONG = re.compile(r"\b(?:between|and|compar\w+)\b|:.*,")
_EXACT_SECTIONS = ("side", "number", "negation")
"""No synonym can stand in for these, so a change to them alone is a sure fault."""
_RIVAL_SECTIONS = ({"anatomy"}, {"modality"}, {"side"})
"""One of their concepts in place of another is a sure fault too. Two findings may be one thing under two names."""
_OPPOSITES = (
    *CONVERSES,
    {"increased", "decreased"},
    {"large", "small"},
    {"wide", "narrow"},
    {"inside", "outside"},
    {"normal", "abnormal"},
    {"positive", "negative"},
    {"benign", "malignant"},
    {"acute", "chronic"},
    {"regular", "irregular"},
)
_SPARE_CHARACTERS = 200
_LONGEST_RATIO = 3
"""A rewrite that is this many times as long as its question, and the spare characters longer still, is chatter."""


@dataclass(frozen=True)
class Verdict:
    """What the guard says of one rewrite. As a truth value, it is `ok`.

    Args:
        ok: Whether the rewrite may be used.
        reason: Empty for a good rewrite. Otherwise it starts with the kind of fault, such as `side`.
        doubtful: Whether it was rejected only for words that the guard cannot vouch for, such as a rare synonym.

    >>> check_paraphrase("Is there a cyst?", "Can you see a cyst?")
    Verdict(ok=True, reason='', doubtful=False)
    """

    ok: bool
    reason: str = ""
    doubtful: bool = False

    def __bool__(self) -> bool:
        return self.ok


_GOOD = Verdict(True)


def check_paraphrase(question: str, candidate: str, answer: str | Collection[str] = ()) -> Verdict:
    """Check that a rewrite asks exactly what its question does.

    Args:
        question: The original, in English.
        candidate: The rewrite.
        answer: The question's answer, or all that it has in a dataset. The rewrite must give none of them away.

    Returns:
        The verdict, with the reason for a rejection.

    >>> check_paraphrase("Is the left lung abnormal?", "Is the right lung abnormal?", "No").reason
    'side: drops left, adds right'
    """
    return Guard(question, [answer] if isinstance(answer, str) else answer).check(candidate)


class Guard:
    """Checks any number of rewrites of one question, which has these answers.

    >>> Guard("Where is the liver?", ["left"]).check("Locate the liver.").ok
    True
    """

    def __init__(self, question: str, answers: Collection[str]) -> None:
        self.old = Sentence(question)
        self.language = foreign_language(question)
        keys = {_answer_key(answer): answer for answer in answers}
        self.is_yes_no = "yes" in keys or "no" in keys
        self.is_choice = " or " in self.old.key and not self.is_yes_no
        self._answers_by_first_word: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for key, answer in keys.items():
            if key not in ("", "yes", "no"):
                self._answers_by_first_word[key.split()[0]].append((key, answer))

    def check(self, candidate: str) -> Verdict:
        """The verdict on one rewrite."""
        if self.language:
            return Verdict(False, f"language: only English can be checked, and this seems to be {self.language!r}")
        is_too_long = len(candidate) > _SPARE_CHARACTERS + _LONGEST_RATIO * len(self.old.text)
        if is_too_long or (is_chatter(candidate) and not is_chatter(self.old.text)):
            return Verdict(False, "chatter: not one plain question")
        new = Sentence(candidate)
        if reason := self._form(new) or self._leak(new):
            return Verdict(False, reason)
        return self._meaning(new)

    def _form(self, new: Sentence) -> str:
        old = self.old
        if not new.key or new.key.replace(" ", "") == old.key.replace(" ", ""):
            return "duplicate: not a rewrite"
        if self.is_choice:
            offers_options = _EITHER.search(new.lower) or (new.form != "closed" and _AMONG.search(new.lower))
            return "" if offers_options else "form: the options are gone"
        if new.form == "open" and old.form != "open" and (old.form == "closed" or self.is_yes_no):
            return "form: a closed question became open"
        if old.form != "open" or self.is_yes_no:
            return ""
        if new.form == "closed" or (new.form is None and is_bare_phrase(new.lower)):
            return "form: an open question became closed"
        return ""

    def _leak(self, new: Sentence) -> str:
        old = self.old
        if is_assertion(new.lower) and not is_assertion(old.lower):
            return "leak: states what it should ask"
        words = new.key.split()
        for word in words:
            for key, answer in self._answers_by_first_word.get(word, ()):
                if " or " in old.key and words.count(key) > old.key.split().count(key) > 0:
                    return f"leak: singles out the answer {answer!r}"
                if f" {key} " in f" {new.key} " and key not in old.key and not self._already_names(key):
                    return f"leak: gives away the answer {answer!r}"
        return ""

    def _already_names(self, answer: str) -> bool:
        """Whether the question has the answer in other words, as a choice does."""
        named = Sentence(answer)
        return bool(named.content) and not unexplained_change(named, self.old).dropped

    def _meaning(self, new: Sentence) -> Verdict:
        old = self.old
        if keeps_order(old, new):
            return _GOOD
        change = unexplained_change(old, new, self.is_choice)
        if is_converse(old, new, *change):
            return _GOOD
        if change.dropped or change.added:
            return Verdict(False, _describe(change, old, new), doubtful=not _is_sure_fault(change))
        old_negations, new_negations = old.count("not"), new.count("not")
        if old_negations and new_negations and old_negations != new_negations and not self.is_choice:
            return Verdict(False, "negation: added or removed")
        if reason := changed_roles(old, new):
            return Verdict(False, reason, doubtful=reason.startswith("roles"))
        if not self.is_choice and swaps_and_for_or(old, new):
            return Verdict(False, "roles: swaps 'and' and 'or'", doubtful=True)
        return _GOOD


@lru_cache(maxsize=CACHED_WORDS)
def _answer_key(answer: str) -> str:
    return question_key(normalize_answer(answer))


def _is_sure_fault(change: Change) -> bool:
    names = change.dropped + change.added
    sections = {section(name) for name in names}
    if {"left", "right"} & set(names) and sections <= set(_EXACT_SECTIONS):
        return True
    if names == ["not"] or all(name[0].isdigit() for name in names):
        return True
    is_one_swap = len(change.dropped) == len(change.added) == 1
    return is_one_swap and (sections in _RIVAL_SECTIONS or set(names) in _OPPOSITES)


def _describe(change: Change, old: Sentence, new: Sentence) -> str:
    sections = [section(name) for name in change.dropped + change.added]
    kind = next((name for name in _EXACT_SECTIONS if name in sections), sections[0])
    verbs = (("drops", _words_for(change.dropped, old)), ("adds", _words_for(change.added, new)))
    parts = [f"{verb} {words}" for verb, words in verbs if words]
    return f"{'term' if kind == 'generic' else kind}: {', '.join(parts)}"


def _words_for(concepts: Collection[str], sentence: Sentence) -> str:
    terms = [term for term in sentence.content if not set(concepts).isdisjoint(term.concepts + term.parts)]
    return " and ".join(dict.fromkeys(" ".join(term.words) for term in terms))
