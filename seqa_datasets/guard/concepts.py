"""The medical concepts that a sentence names, by way of `lexicon.txt`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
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
        entries = [entry for entry in _entries_starting(word) if _continues(entry, words, start)]
        sure = [entry for entry in entries if not entry.optional]
        possible.update(concept for entry in entries if entry.optional for concept in entry.concepts)
        possible.update(concept for suffix, concept in _SUFFIXES.items() if word.endswith(suffix))
        if start < covered:
            continue
        if sure:
            named += sure[0].concepts
            covered = start + len(sure[0].words)
        else:
            others.append(word)
    return Concepts(tuple(named), frozenset(possible.union(named)), tuple(others))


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


def _continues(entry: Entry, words: Sequence[str], start: int) -> bool:
    if len(entry.words) == 1:
        return True
    rest = words[start + 1 : start + len(entry.words)]
    return len(rest) == len(entry.words) - 1 and all(
        p in _patterns(w) for p, w in zip(entry.words[1:], rest, strict=True)
    )
