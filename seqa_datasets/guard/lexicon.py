"""Reads a sentence as terms: which of its words are content, and what `lexicon.txt` says that they mean."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path

from seqa_datasets.guard.roots import word_parts
from seqa_datasets.guard.spelling import CACHED_WORDS, american, base_forms, stems
from seqa_metrics.normalization import NUMBER_WORDS

Phrase = tuple[str, ...]

_ORDINALS = ("fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth", "eleventh")
_NUMBERS = NUMBER_WORDS | {word: number for number, word in enumerate(_ORDINALS, 4)}


@dataclass(frozen=True, eq=False)
class Term:
    """A word or a phrase of the lexicon."""

    words: Phrase
    concepts: Phrase
    """What it surely means. An everyday word has none, and an unknown word has itself."""
    parts: Phrase
    """Another reading, from the words of a phrase or the roots of a word. Most terms have none."""
    may_replace: frozenset[str]
    """The concepts that it can stand for, though it does not always mean them."""
    implies: frozenset[str]
    """The concepts that go without saying beside it, as "lung" does beside "lobe"."""


class _Lexicon:
    def __init__(self) -> None:
        self.everyday = {american(word) for line in _lines("everyday.txt") for word in line.split()}
        self.padding = {american(word) for line in _lines("padding.txt") for word in line.split()}
        self.sections: dict[str, str] = {}
        """The section of each concept."""
        self.concepts_of: dict[Phrase, Phrase] = {}
        """For each phrase, the concepts that it surely means."""
        self.may_replace: dict[Phrase, set[str]] = defaultdict(set)
        """For each phrase that the file marks with `?`, the concepts that it may stand for."""
        self.implies: dict[Phrase, set[str]] = defaultdict(set)
        """For each phrase that the file marks with `~`, the concepts that it implies."""
        section = ""
        for line in _lines("lexicon.txt"):
            if line.startswith("["):
                section = line.strip("[]")
            else:
                self._add(line, section)
        self.by_stem: dict[str, set[Phrase]] = defaultdict(set)
        self.longest: dict[Phrase, int] = {}
        """The length of the longest phrase that starts with two words."""
        for phrase, concepts in self.concepts_of.items():
            if len(phrase) > 1:
                self.longest[phrase[:2]] = max(len(phrase), self.longest.get(phrase[:2], 0))
            else:
                for stem in stems(phrase[0]):
                    self.by_stem[stem].add(concepts)

    def _add(self, line: str, section: str) -> None:
        names, phrases = line.split(" = ")
        concepts = () if names == "-" else tuple(names.split(" + "))
        if len(concepts) == 1:
            self.sections[names] = section
        for text in phrases.split(", "):
            phrase = tuple(map(american, text.lstrip("?~").split()))
            if text.startswith("?"):
                self.may_replace[phrase].update(concepts)
            elif text.startswith("~"):
                self.implies[phrase].update(concepts)
            else:
                self.concepts_of[phrase] = concepts


@cache
def _lexicon() -> _Lexicon:
    return _Lexicon()


def _lines(name: str) -> list[str]:
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def section(concept: str) -> str:
    """The lexicon's section for a concept, such as `side`. One that it lacks is a `number` or a `term`."""
    return _lexicon().sections.get(concept) or ("number" if concept[0].isdigit() else "term")


def is_listed(word: str) -> bool:
    """Whether the lexicon has this very word, so that it is no misspelling."""
    return (word,) in _lexicon().concepts_of


def is_padding(term: Term) -> bool:
    """Whether `padding.txt` lets a rewrite add this term."""
    return len(term.words) == 1 and not _lexicon().padding.isdisjoint(base_forms(term.words[0]))


def read_terms(words: Sequence[str]) -> list[Term]:
    """The terms of a sentence, from its words in lower case and American spelling.

    >>> [term.concepts for term in read_terms("is there a renal blood clot or varix".split()) if term.concepts]
    [('kidney',), ('thrombus',), ('varix',)]
    """
    terms = list(map(_word_term, words))
    # Each phrase takes the place of its words. `merged` counts how much shorter that has made the list so far.
    end, merged = 0, 0
    for start, opening in enumerate(pairwise(words)):
        if start >= end and (length := _longest_phrase(opening)):
            phrase = _phrase_term(tuple(words[start : start + length]))
            end = start + len(phrase.words)
            terms[start - merged : end - merged] = [phrase]
            merged += len(phrase.words) - 1
    return terms


@lru_cache(maxsize=CACHED_WORDS)
def _longest_phrase(opening: Phrase) -> int:
    """The length of the longest phrase that starts with these two words, or 0."""
    return max(_lexicon().longest.get(form, 0) for form in _phrase_forms(opening))


@lru_cache(maxsize=CACHED_WORDS)
def _phrase_term(words: Phrase) -> Term:
    """The longest phrase that these words start with."""
    for length in range(len(words), 1, -1):
        phrase = words[:length]
        for form in _phrase_forms(phrase):
            if form in _lexicon().concepts_of:
                concepts = _lexicon().concepts_of[form]
                parts = tuple(part for word in phrase for part in _word_term(word).concepts)
                return _term(phrase, concepts, parts if concepts and len(parts) > 1 else ())
    return _word_term(words[0])


@lru_cache(maxsize=CACHED_WORDS)
def _word_term(word: str) -> Term:
    concepts = _known_concepts(word)
    if concepts == ():
        return _term((word,), (), ())
    return _term((word,), concepts or (word,), word_parts(word, _known_content))


def _known_concepts(word: str) -> Phrase | None:
    """A word's concepts. They are empty for an everyday word, and `None` for a word that no list has."""
    lexicon = _lexicon()
    for form in base_forms(word):
        if (form,) in lexicon.concepts_of:
            return lexicon.concepts_of[form,]
        if form in lexicon.everyday:
            return ()
    if word in _NUMBERS:
        return (str(_NUMBERS[word]),)
    if ordinal := re.fullmatch(r"(\d+)(?:st|nd|rd|th)", word):
        return (ordinal[1],)
    return _concepts_by_stem(word)


def _concepts_by_stem(word: str) -> Phrase | None:
    for stem in sorted(stems(word), key=lambda stem: (-len(stem), stem)):
        readings = _lexicon().by_stem.get(stem, ())
        if len(readings) == 1:
            return next(iter(readings))
    return None


def _known_content(word: str) -> Phrase:
    return _known_concepts(word) or ()


def _term(words: Phrase, concepts: Phrase, parts: Phrase) -> Term:
    forms = _phrase_forms(words)
    may_replace = frozenset(concept for form in forms for concept in _lexicon().may_replace.get(form, ()))
    implies = frozenset(concept for form in forms for concept in _lexicon().implies.get(form, ()))
    return Term(words, concepts, parts, may_replace, implies)


def _phrase_forms(phrase: Phrase) -> list[Phrase]:
    return [(*phrase[:-1], last) for last in base_forms(phrase[-1])]
