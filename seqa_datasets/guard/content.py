"""The guard's main rule: a content word that a rewrite drops or adds needs a reason.

The reasons are another form of the word, a synonym in the lexicon, the same Greek or Latin roots, an acronym, a mended
slip of the pen, and a word that goes without saying. So a word that the guard does not know has to stay.
"""

import re
from collections.abc import Sequence
from itertools import pairwise, product
from typing import NamedTuple

from seqa_datasets.guard.lexicon import Term, is_listed, section
from seqa_datasets.guard.sentence import Sentence
from seqa_datasets.guard.spelling import SHORTEST_STEM, base_forms, is_slip, stems
from seqa_datasets.guard.unsaid import goes_without_saying, implied

_NEVER_LEFT_UNSAID = frozenset(("location", "bilateral", "both"))
"""A rewrite may spell these out where a word implies them, but "both lungs" must not become "the lungs"."""
_ONLY_LINKS_IF_CLOSED = ("location", "time", "composition", "origin", "measure")
"""In a yes/no question, "where", "made of", "comes from" and the like only join its terms."""
_INCOMPLETE_SECTIONS = {"term", "finding"}
"""The lexicon is far from whole in these sections, so two of their concepts may be one."""
_LONG_STEM = 6
"""Two words do not share a stem of this many letters by chance."""
_LETTERS_PER_EXTRA = 7
"""A word gives an acronym its initial, and may give one more letter for every seven that it has."""
_LINKS = frozenset(("of", "and", "the", "s", "to", "which", "what"))
"""These only join or introduce the words of a phrase."""


class Change(NamedTuple):
    """The concepts that went and came for no known reason."""

    dropped: list[str]
    added: list[str]


Unmatched = dict[Term, list[str]]
"""Terms of one sentence, each with its concepts that the other sentence lacks."""


def unexplained_change(old: Sentence, new: Sentence, is_choice: bool = False) -> Change:
    """What a rewrite does to a question's content. `is_choice` says that the question names its possible answers.

    >>> unexplained_change(Sentence("Is the renal cyst sessile?"), Sentence("Is the kidney's cyst pedunculated?"))
    Change(dropped=['sessile'], added=['stalk'])
    """
    dropped, added = _unmatched(old, new), _unmatched(new, old)
    for excuse in (_excuse_respellings, _excuse_compounds, _excuse_clippings, _excuse_acronyms, _excuse_replacements):
        if dropped or added:
            excuse(old, dropped, new, added)
            excuse(new, added, old, dropped)
    _excuse_near_synonyms(dropped, added)
    _excuse_slips(dropped, added)
    went = _without(dropped, implied(new) - _NEVER_LEFT_UNSAID)
    came = _without(added, implied(old))
    if old.form != "open":
        went, came = ([name for name in names if name not in _ONLY_LINKS_IF_CLOSED] for names in (went, came))
    if is_choice:  # Its options say what kind of thing it asks for.
        went, came = ([name for name in names if not _names_a_kind(name)] for names in (went, came))
    if (went or came) and goes_without_saying(old, new, went, came):
        return Change([], [])
    return Change(went, came)


def _unmatched(one: Sentence, other: Sentence) -> Unmatched:
    """The terms of one sentence that the other lacks. The `_excuse` functions then remove those that have a reason."""
    # A term that both sentences have is used up: "fibrosis" cannot also excuse an added "increased".
    available = other.concepts + [part for term in other.content if term not in one.content for part in term.parts]
    all_parts = other.concepts + [part for term in other.content for part in term.parts]
    unmatched = {}
    for term in one.content:
        missing = [name for name in term.concepts if not _is_among(name, available)]
        if not missing or all(_has_word(other, word) for word in term.words if word not in _LINKS):
            continue
        missing_parts = [name for name in term.parts if not _is_among(name, all_parts)]
        has_stand_in = any(stand_in.may_replace.intersection(missing) for stand_in in other.terms)
        if len(missing_parts) < len(term.parts) and not has_stand_in:
            missing = missing_parts
        if missing:
            unmatched[term] = missing
    return unmatched


def _is_among(concept: str, concepts: Sequence[str]) -> bool:
    if concept in concepts:
        return True
    return section(concept) == "term" and any(stems(concept) & stems(name) for name in concepts)


def _has_word(sentence: Sentence, word: str) -> bool:
    """Two words of the lexicon are no forms of each other, even with one stem, as "ileum" and "ileus" have."""
    for term in sentence.terms:
        if term.words == (word,) or (not term.concepts and _shares_long_stem(word, term.words[0])):
            return True
        if not term.concepts:
            continue
        for other in term.words:
            if other == word or (stems(word) & stems(other) and not (is_listed(word) and is_listed(other))):
                return True
    return False


def _shares_long_stem(word: str, everyday: str) -> bool:
    """As "attachment" does with "attached". A short stem is shared by chance, as by "caseous" and "case"."""
    return any(len(stem) >= _LONG_STEM for stem in stems(word) & stems(everyday))


def _excuse_respellings(one: Sentence, ours: Unmatched, other: Sentence, theirs: Unmatched) -> None:
    """One word that the other sentence writes as two: "gallbladder" and "gall bladder"."""
    for first, second in pairwise(other.terms):
        joined = "".join(first.words + second.words)
        for term in one.terms:
            word = term.words[0]
            if word != first.words[0] and (joined in base_forms(word) or word in base_forms(joined)):
                _excuse(ours, term)
                _excuse(theirs, first, second)


def _excuse_compounds(one: Sentence, ours: Unmatched, other: Sentence, theirs: Unmatched) -> None:
    """One word whose halves the other sentence has apart: "glomerulosclerosis" and "sclerotic glomeruli"."""
    by_stem = {stem: term for term in other.content for stem in stems(term.words[-1])}
    for term in list(ours):
        word = term.words[0]
        for cut in range(SHORTEST_STEM, len(word) - SHORTEST_STEM + 1):
            first = by_stem.get(word[:cut]) or by_stem.get(word[:cut].removesuffix("o"))
            if not first:
                continue
            second = next((by_stem[stem] for stem in sorted(stems(word[cut:])) if stem in by_stem), None)
            if second and second is not first:
                _excuse(ours, term)
                _excuse(theirs, first, second)


def _excuse_clippings(one: Sentence, ours: Unmatched, other: Sentence, theirs: Unmatched) -> None:
    """A long word cut short after an o: "echo" for "echocardiogram"."""
    for clipped, whole in product(list(ours), list(theirs)):
        short, long = clipped.words[0], whole.words[0]
        if short.endswith("o") and long.startswith(short) and len(long) > 2 * len(short) and not is_listed(short):
            _excuse(ours, clipped)
            _excuse(theirs, whole)


def _excuse_acronyms(one: Sentence, ours: Unmatched, other: Sentence, theirs: Unmatched) -> None:
    """An acronym in capitals, for a run of words that only the other sentence has."""
    spelled = [(word, term) for term in other.terms for word in term.words if word not in _LINKS]
    for term in list(ours):
        acronym = term.words[0] if term.words[0] in one.acronyms else term.words[0].removesuffix("s")
        if acronym not in one.acronyms or is_listed(acronym):
            continue
        starts = [start for start, (word, _) in enumerate(spelled) if word[0] == acronym[0]]
        for start, length in product(starts, range(len(acronym), 0, -1)):
            run = spelled[start : start + length]
            if any(named in theirs for _, named in run) and _abbreviates(acronym, [word for word, _ in run]):
                _excuse(ours, term)
                _excuse(theirs, *(named for _, named in run))
                break


def _abbreviates(acronym: str, words: Sequence[str]) -> bool:
    """Each word gives its initial, and a long one may give more letters, as "intraocular lens" does for IOL."""
    if not words or not acronym:
        return not words and not acronym
    word = words[0]
    for length in range(1, min(len(acronym), 1 + len(word) // _LETTERS_PER_EXTRA) + 1):
        if re.match(".*".join(acronym[:length]), word) and _abbreviates(acronym[length:], words[1:]):
            return True
    return False


def _excuse_replacements(one: Sentence, ours: Unmatched, other: Sentence, theirs: Unmatched) -> None:
    """A word that may stand for a concept, and came where that concept went."""
    for stand_in in other.terms:
        is_new = stand_in.words[0] not in one.words and set(stand_in.concepts).isdisjoint(one.concepts)
        if stand_in.may_replace and (is_new or stand_in in theirs):
            for term, missing in list(ours.items()):
                if stand_in.may_replace.intersection(missing):
                    ours[term] = [name for name in missing if name not in stand_in.may_replace]
                    _excuse(theirs, stand_in)


def _excuse_near_synonyms(dropped: Unmatched, added: Unmatched) -> None:
    """Two words that may stand for one concept: "injected" and "hyperemic" both mean red."""
    for went, came in product(list(dropped), list(added)):
        if (
            went.may_replace & came.may_replace
            and {section(name) for name in went.concepts + came.concepts} <= _INCOMPLETE_SECTIONS
        ):
            _excuse(dropped, went)
            _excuse(added, came)


def _excuse_slips(dropped: Unmatched, added: Unmatched) -> None:
    """A rewrite may mend the spelling of a word, but not of one that the lexicon knows."""
    for written in list(dropped):
        for mended in list(added):
            if not is_listed(written.words[0]) and is_slip("".join(written.words), "".join(mended.words)):
                _excuse(dropped, written)
                _excuse(added, mended)


def _excuse(unmatched: Unmatched, *terms: Term) -> None:
    for term in terms:
        unmatched.pop(term, None)


def _without(unmatched: Unmatched, excused: set[str]) -> list[str]:
    return list(dict.fromkeys(name for names in unmatched.values() for name in names if name not in excused))


def _names_a_kind(concept: str) -> bool:
    return concept in ("side", "modality", "plane", "2", "between") or section(concept) in ("what is asked", "generic")
