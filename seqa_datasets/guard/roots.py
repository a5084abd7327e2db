"""Cuts a medical word into the parts that `roots.txt` knows."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

Concepts = tuple[str, ...]

_ENDINGS = frozenset(("", "e", "es", "s", "a", "ia", "um", "us", "al", "eal", "ial", "ic", "ar", "ary", "ous", "y"))
_BEFORE_ANY_WORD = ("non", "un", "peri", "intra", "extra", "sub", "infra", "supra", "retro", "multi", "hyper", "hypo")
"""These count as a prefix whatever follows. Any other root counts only if the rest of the word is known too."""
_LINKING_VOWELS = "oi"
_SHORTEST_WORD = 4
_LONGEST_WORD = 45


def word_parts(word: str, known: Callable[[str], Concepts]) -> Concepts:
    """The concepts of a word's parts, or none if it has fewer than two. `known` gives those of a whole word.

    >>> word_parts("pericardial", lambda word: ()), word_parts("nonsessile", lambda word: ())
    (('around', 'heart'), ('not', 'sessile'))
    """
    if len(word) > _LONGEST_WORD:
        return ()
    parts = _cut(word, known)
    if len(parts) > 1:
        return parts
    for prefix in _BEFORE_ANY_WORD:
        if word.startswith(prefix) and len(word) - len(prefix) >= _SHORTEST_WORD:
            return (*_roots()[prefix], word.removeprefix(prefix))
    for suffix in ("itis", "ectomy", "megaly"):
        stem = word.removesuffix(suffix)
        if stem != word and len(stem) >= _SHORTEST_WORD:
            return (*(known(stem) or (stem,)), *_roots()[suffix])
    return ()


def _cut(word: str, known: Callable[[str], Concepts]) -> Concepts:
    """The longest root that the word starts with, and then whatever the rest is."""
    for length in range(len(word), 1, -1):
        first, rest = _roots().get(word[:length]), word[length:]
        if not first:
            continue
        if rest in _ENDINGS:
            return first
        remainders = [rest]
        if rest[0] in _LINKING_VOWELS:
            remainders.append(rest[1:])
        for remainder in remainders:
            as_a_word = known(remainder) if len(remainder) >= _SHORTEST_WORD else ()
            if others := as_a_word or _cut(remainder, known):
                return first + others
    return ()


@cache
def _roots() -> dict[str, Concepts]:
    lines = Path(__file__).with_name("roots.txt").read_text(encoding="utf-8").splitlines()
    entries = [line.split(" = ") for line in lines if line and not line.startswith("#")]
    return {root: tuple(names.split(" + ")) for names, roots in entries for root in roots.split(", ")}
