"""The medical concepts that a sentence names, by way of `lexicon.txt`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

_SUFFIXES = {"itis": "inflammation", "megaly": "larger", "lithiasis": "stone", "ectasis": "wide"}


class Entry(NamedTuple):
    words: tuple[str, ...]
    concepts: tuple[str, ...]
    optional: bool


@dataclass(frozen=True)
class Concepts:
    named: tuple[str, ...]
    """The concepts that the sentence surely names, in order."""
    possible: frozenset[str]
    """Those, and any that its words may stand for."""
    other_words: tuple[str, ...]
    """The words that are in no sure phrase."""


def find_concepts(words: Sequence[str]) -> Concepts:
    """
    >>> find_concepts("is there left renal cardiomegaly".split()).named
    ('left', 'kidney', 'heart', 'larger')
    """
    named: list[str] = []
    possible: set[str] = set()
    others, covered = [], 0
    for start, word in enumerate(words):
        hinted, sure = _reading(tuple(words[start : start + _reach(word)]))
        possible |= hinted
        if start < covered:
            continue
        if sure:
            named += sure.concepts
            covered = start + len(sure.words)
        else:
            others.append(word)
    return Concepts(tuple(named), frozenset(possible.union(named)), tuple(others))


@cache
def _reach(word: str) -> int:
    """The length of the longest phrase that starts with this word."""
    return max((len(entry.words) for entry in _entries_starting(word)), default=1)


@lru_cache(maxsize=1 << 16)
def _reading(words: tuple[str, ...]) -> tuple[frozenset[str], Entry | None]:
    """What the phrases that start at the first word may stand for, and the longest one that is sure."""
    entries = [entry for entry in _entries_starting(words[0]) if _starts(words, entry)]
    hinted = [concept for entry in entries if entry.optional for concept in entry.concepts]
    hinted += [concept for suffix, concept in _SUFFIXES.items() if words[0].endswith(suffix)]
    return frozenset(hinted), next((entry for entry in entries if not entry.optional), None)


@cache
def categories() -> dict[str, str]:
    """Each concept's section of the lexicon."""
    return {entry.concepts[0]: section for section, entry in _lexicon() if len(entry.concepts) == 1}


def _lexicon() -> Iterator[tuple[str, Entry]]:
    section = ""
    for line in Path(__file__).with_name("lexicon.txt").read_text(encoding="utf-8").splitlines():
        if heading := re.fullmatch(r"\[(.+)\]", line):
            section = heading[1]
        elif line and not line.startswith("#"):
            names, phrases = line.split(" = ")
            concepts = () if names == "-" else tuple(names.split(" + "))
            for phrase in phrases.split(", "):
                yield section, Entry(tuple(phrase.lstrip("?").split()), concepts, phrase.startswith("?"))


@cache
def _index() -> dict[str, list[Entry]]:
    index = defaultdict(list)
    for _, entry in _lexicon():
        index[entry.words[0]].append(entry)
    return dict(index)


@cache
def _patterns(word: str) -> frozenset[str]:
    """Every way in which the lexicon may write this word."""
    singulars = [word.removesuffix("s"), word.removesuffix("es")] if len(word) > 3 or word in ("cts", "mrs") else []
    return frozenset([word, *singulars, *(f"{word[:length]}*" for length in range(3, min(len(word), 30) + 1))])


@cache
def _entries_starting(word: str) -> list[Entry]:
    entries = [entry for pattern in _patterns(word) for entry in _index().get(pattern, ())]
    return sorted(entries, key=lambda entry: (len(entry.words), len(entry.words[0].rstrip("*")), entry), reverse=True)


def _starts(words: Sequence[str], entry: Entry) -> bool:
    pairs = zip(entry.words, words, strict=False)
    return len(words) >= len(entry.words) and all(pattern in _patterns(word) for pattern, word in pairs)
