"""Turns words into terms and cues, by the lists in `terms/`.

A line of a list is `meaning = phrase, phrase`. The longest phrase wins, and plurals and British spellings match by
themselves. A meaning is one of these:

- a term, which also stands for itself: `liver = hepatic`;
- a term with the broader ones that it implies: `carcinoma > cancer`;
- several terms: `heart + enlarged = cardiomegaly`;
- a cue, in capitals: `NOT = without`;
- a hyphen, for words that say nothing.

A `[heading]` gives the kind of the terms below it. A word in no list is a term of its own.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain, pairwise, repeat
from pathlib import Path
from typing import Self

from seqa_metrics.cache_sizes import CACHED_TEXTS, CACHED_WORDS
from seqa_metrics.reading.words import stem, words

COMMA, AND, OR = "COMMA", "AND", "OR"
"""These join the phrases of a list."""
BREAK = "BREAK"
"""Starts a new clause, as "but" does."""
GLOSS, GLOSS_END = "GLOSS", "GLOSS_END"
"""Brackets."""
ASIDE, LANDMARK = "ASIDE", "LANDMARK"
"""What follows is a remark ("which ..."), or only a point of reference ("next to ...")."""
NOT, NON, GONE = "NOT", "NON", "GONE"
"""These deny what follows, the next term alone, and what came before."""
DOUBT, MAYBE = "DOUBT", "MAYBE"
"""The phrase commits to nothing ("cannot tell"), or is tentative ("might")."""
CONCLUSION = "CONCLUSION"
"""The sentence sums the reply up."""
DETERMINER, PREPOSITION, VERB, SEEN = "DETERMINER", "PREPOSITION", "VERB", "SEEN"
"""These only show where a phrase starts or a negation ends. `SEEN` is a word such as "visible"."""

_FOLDER = Path(__file__).parent / "terms"
_LISTS = ("grammar", "qualities", "anatomy", "findings")
_PHRASE = re.compile(r'"([^"]+)"|([^,\s][^,]*)')
_DISEASE_ENDINGS = ("itis", "oma", "osis", "iasis", "pathy", "emia", "plasia", "megaly", "ectasis", "cele", "syndrome")
_NEGATING_PREFIXES = ("un", "in")
_RIVAL_PREFIXES = (("hyper", "hypo", "iso"), ("intra", "extra"), ("supra", "infra"), ("micro", "macro"))


class Term(str):
    """A word's stem, by which terms compare. `word` is how to show it, and `kind` is its heading in the lists."""

    word: str
    kind: str
    broader: tuple["Term", ...] = ()
    """All the terms that it implies."""

    def __new__(cls, word: str, kind: str) -> Self:
        term = super().__new__(cls, stem(word))
        term.word, term.kind = word.replace("_", " "), kind
        return term


class _Lexicon:
    """The lists, loaded."""

    def __init__(self) -> None:
        self.named: dict[str, Term] = {}
        """The terms, by their names in the lists."""
        self.tokens_of_phrase: dict[tuple[str, ...], tuple[str, ...]] = {}
        """For the words of each phrase, the terms or the cue that they stand for."""
        self.longest: dict[tuple[str, ...], int] = defaultdict(int)
        """For two words that start a phrase, the length of the longest such phrase."""
        self.rivals: dict[str, set[str]] = defaultdict(set)
        self.opposites: dict[str, set[str]] = defaultdict(set)
        lines = list(_lines())
        for kind, meaning, _ in lines:
            self._add_term(meaning.partition(" > ")[0], kind)
        self._add_phrases(lines)
        self._add_rivals()
        self.by_stem = {str(term): term for term in self.named.values()}

    def _add_term(self, name: str, kind: str) -> None:
        is_one_term = "+" not in name and name != "-" and not name.isupper()
        if is_one_term:
            self.named[name] = Term(name, kind)
            self.tokens_of_phrase[tuple(words(name))] = (self.named[name],)

    def _add_phrases(self, lines: list[tuple[str, str, list[str]]]) -> None:
        next_broader: dict[str, list[Term]] = {}
        for _, meaning, phrases in lines:
            names, _, broader = meaning.partition(" > ")
            tokens = tuple(name if name.isupper() else self.term(name) for name in names.split(" + ") if name != "-")
            self.tokens_of_phrase.update({tuple(words(phrase)): tokens for phrase in phrases})
            if broader:
                next_broader[tokens[0]] = [self.term(name) for name in broader.split(", ")]
        for named in self.named.values():
            named.broader = tuple(self._implied(named, next_broader))
        for phrase in self.tokens_of_phrase:
            self.longest[phrase[:2]] = max(self.longest[phrase[:2]], len(phrase))

    def _add_rivals(self) -> None:
        """Each line lists terms that exclude each other. If it has only two, they are opposites."""
        for line in _content_lines("rivals"):
            group = {self.term(name) for name in line.split(", ")}
            for term in group:
                self.rivals[term] |= group - {term}
                if len(group) == 2:
                    self.opposites[term] |= group - {term}

    def _implied(self, of: Term, next_broader: dict[str, list[Term]]) -> Iterator[Term]:
        if of.kind == "finding":
            yield self.named["abnormal"]
        for wider in next_broader.get(of, ()):
            yield wider
            yield from self._implied(wider, next_broader)

    def term(self, name: str) -> Term:
        return self.named.get(name) or Term(name, "other")


_lexicon = cache(_Lexicon)


def tokens(text: str) -> list[str]:
    """A text's terms and cues, in order. The terms are instances of `Term`.

    >>> tokens("No sign of cardiomegaly")
    ['NOT', 'heart', 'enlarg']
    """
    lexicon, said = _lexicon(), words(text)
    # Each word first stands for itself. Then a phrase puts its tokens at its first word, and empties the others.
    tokens_by_word = list(map(_word_meaning, said))
    end_of_last_phrase = 0
    for start, longest in enumerate(map(lexicon.longest.get, pairwise(said))):
        if longest and start >= end_of_last_phrase:
            for end in range(min(start + longest, len(said)), start + 1, -1):
                meaning = lexicon.tokens_of_phrase.get(tuple(said[start:end]))
                if meaning is not None:
                    tokens_by_word[start:end] = [meaning, *repeat((), end - start - 1)]
                    end_of_last_phrase = end
                    break
    return list(chain.from_iterable(tokens_by_word))


@cache
def term(word: str) -> Term:
    """The term that the lists name so."""
    return _lexicon().term(word)


def with_broader(terms: Iterable[Term]) -> set[Term]:
    """The terms and all that they imply.

    >>> sorted(with_broader([term("pons")]))
    ['brain', 'brainstem', 'head', 'nervous', 'pon']
    """
    found = set(terms)
    return found.union(*[each.broader for each in found if each.broader])


@lru_cache(maxsize=CACHED_TEXTS)
def rivals(of: str) -> frozenset[str]:
    """The terms that cannot hold of one thing together with this one.

    >>> "right" in rivals("left"), "isoecho" in rivals("hypoecho")
    (True, True)
    """
    found = set(_lexicon().rivals.get(of, ())) | opposites(of)
    for prefixes in _RIVAL_PREFIXES:
        for prefix in prefixes:
            if of.startswith(prefix):
                found |= {other + of.removeprefix(prefix) for other in prefixes if other != prefix}
    return frozenset(found)


def opposites(of: str) -> set[str]:
    """The rivals whose denial affirms this term: what is not abnormal is normal.

    >>> "normal" in opposites(term("abnormal")), "unstabl" in opposites("stabl"), "mri" in opposites("ct")
    (True, True, False)
    """
    found = set(_lexicon().opposites.get(of, ()))
    for prefix in _NEGATING_PREFIXES:
        found.add(of.removeprefix(prefix) if of.startswith(prefix) else prefix + of)
    return found


@lru_cache(maxsize=CACHED_WORDS)
def _word_meaning(word: str) -> tuple[str, ...]:
    lexicon = _lexicon()
    if (word,) in lexicon.tokens_of_phrase:
        return lexicon.tokens_of_phrase[word,]
    if word.lstrip("-")[:1].isdigit():
        return (Term(word, "size" if word.endswith(("mm", "ml")) else "number"),)
    unlisted = Term(word, "other")
    if word.endswith(_DISEASE_ENDINGS):
        unlisted.kind, unlisted.broader = "finding", (term("abnormal"),)
    return (lexicon.by_stem.get(unlisted, unlisted),)


def _lines() -> Iterator[tuple[str, str, list[str]]]:
    """Each line of the lists, as its kind, its meaning and its phrases."""
    kind = ""
    for name in _LISTS:
        for line in _content_lines(name):
            if line.startswith("["):
                kind = line.strip("[]")
            else:
                meaning, _, phrases = line.partition(" = ")
                yield kind, meaning, [quoted or plain for quoted, plain in _PHRASE.findall(phrases)]


def _content_lines(name: str) -> list[str]:
    lines = (_FOLDER / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]
