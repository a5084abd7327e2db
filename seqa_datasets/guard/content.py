"""The guard's main rule: a content word that a rewrite drops or adds needs a reason.

The reasons are another form of the word, a synonym in the lexicon, the same Greek or Latin roots, an acronym, a mended
slip of the pen, and a word that goes without saying. So a word that the guard does not know has to stay.
"""

from collections.abc import Sequence
from itertools import pairwise, product
from typing import NamedTuple

from seqa_datasets.guard.lexicon import Term, is_listed, is_padding, section
from seqa_datasets.guard.sentence import Sentence
from seqa_datasets.guard.spelling import base_forms, is_slip, stems

_HEADS = frozenset(("cell", "muscle", "bone", "nerve"))
"""With the lexicon's generic nouns, these may be left off a name: "the psoas muscle" is "the psoas"."""
_HEADS_OF_FINDINGS = frozenset(("lesion", "disease"))
"""So may these, but not off an organ's: "Crohn's disease" is "Crohn's", and "liver disease" is not "liver"."""
_SUBJECTS = frozenset(
    ("lesion", "eye", "skin", "fundus", "mucosa", "tissue", "cell", "structure", "x-ray", "fetus", "biopsy", "smear")
)
"""What an image is of: "Is this melanoma?" may become "Is this lesion a melanoma?"."""
_SETTINGS = frozenset(("skin", "eye"))
"""These may also be left out: "the skin of the shins" is "the shins"."""
_NEVER_LEFT_UNSAID = frozenset(("location", "bilateral", "both"))
"""A rewrite may spell these out where a word implies them, but "both lungs" must not become "the lungs"."""
_IDLE_IF_CLOSED = ("location", "time", "composition", "origin", "measure")
"""In a yes/no question, "where", "made of", "comes from" and the like only join its terms."""
_LONG_STEM = 6
_LONG_WORD = 9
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
    for excuse in (_excuse_respellings, _excuse_compounds, _excuse_acronyms, _excuse_replacements):
        if dropped or added:
            excuse(old, dropped, new, added)
            excuse(new, added, old, dropped)
    _excuse_slips(dropped, added)
    went = _without(dropped, _implied(new) - _NEVER_LEFT_UNSAID)
    came = _without(added, _implied(old))
    if old.form != "open":
        went, came = ([name for name in names if name not in _IDLE_IF_CLOSED] for names in (went, came))
    if is_choice:  # Its options say what kind of thing it asks for.
        went, came = ([name for name in names if not _names_a_kind(name)] for names in (went, came))
    # A word that goes without saying may come or go, but not take the place of another of its kind.
    old_heads, new_heads = _optional_heads(old), _optional_heads(new)
    swaps_a_head = old_heads.intersection(went) and new_heads.intersection(came)
    may_go = old_heads | (_SETTINGS if len(new.concepts) > 1 else set())
    may_come = new_heads | _subjects(new) | _padding(old, new)
    if may_go.issuperset(went) and may_come.issuperset(came) and not swaps_a_head:
        return Change([], [])
    return Change(went, came)


def _unmatched(one: Sentence, other: Sentence) -> Unmatched:
    # A term that both sentences have is used up: "fibrosis" cannot also excuse an added "increased".
    available = other.concepts + [part for term in other.content if term not in one.content for part in term.parts]
    unmatched = {}
    for term in one.content:
        missing = [name for name in term.concepts if not _is_among(name, available)]
        if not missing or all(_has_word(other, word) for word in term.words if word not in _LINKS):
            continue
        missing_parts = [name for name in term.parts if not _is_among(name, available)]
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
        for other in term.words if term.concepts else ():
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
    """One word whose halves the other sentence has apart: "thumbnail" and "nail of the thumb"."""
    by_form = {form: term for term in other.content for form in base_forms(term.words[-1])}
    for term in list(ours):
        for word in base_forms(term.words[0]):
            for start, first in by_form.items():
                if word.startswith(start) and (second := by_form.get(word.removeprefix(start))):
                    _excuse(ours, term)
                    _excuse(theirs, first, second)


def _excuse_acronyms(one: Sentence, ours: Unmatched, other: Sentence, theirs: Unmatched) -> None:
    """An acronym in capitals, for a run of words that only the other sentence has."""
    spelled = [(word, term) for term in other.terms for word in term.words if word not in _LINKS]
    for term in list(ours):
        acronym = term.words[0] if term.words[0] in one.acronyms else term.words[0].removesuffix("s")
        if acronym not in one.acronyms or is_listed(acronym):
            continue
        for start, length in product(range(len(spelled)), range(len(acronym), 0, -1)):
            run = spelled[start : start + length]
            if any(named in theirs for _, named in run) and _abbreviates(acronym, [word for word, _ in run]):
                _excuse(ours, term)
                _excuse(theirs, *(named for _, named in run))
                break


def _abbreviates(acronym: str, words: Sequence[str]) -> bool:
    """Each word gives its initial, and a long one may give one more letter, as "intraocular lens" does for IOL."""
    if not words or not acronym:
        return not words and not acronym
    word, rest = words[0], words[1:]
    if acronym[0] != word[0]:
        return False
    gives_two = len(word) >= _LONG_WORD and len(acronym) > 1 and acronym[1] in word[1:]
    return _abbreviates(acronym[1:], rest) or (gives_two and _abbreviates(acronym[2:], rest))


def _excuse_replacements(one: Sentence, ours: Unmatched, other: Sentence, theirs: Unmatched) -> None:
    """A word that may stand for a concept, and came where that concept went."""
    for stand_in in other.terms:
        is_new = stand_in.words[0] not in one.words and set(stand_in.concepts).isdisjoint(one.concepts)
        if stand_in.may_replace and (is_new or stand_in in theirs):
            for term, missing in list(ours.items()):
                if stand_in.may_replace.intersection(missing):
                    ours[term] = [name for name in missing if name not in stand_in.may_replace]
                    _excuse(theirs, stand_in)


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


def _implied(sentence: Sentence) -> set[str]:
    implied = {concept for term in sentence.terms for concept in term.implies}
    # Whatever has a finding is affected by it. An unknown word beside a body part is likely to be one.
    sections = {section(concept) for concept in sentence.concepts}
    if sections & {"finding", "opposite terms"} or sections >= {"term", "anatomy"}:
        implied.add("involved")
    return implied


def _without(unmatched: Unmatched, implied: set[str]) -> list[str]:
    return list(dict.fromkeys(name for names in unmatched.values() for name in names if name not in implied))


def _names_a_kind(concept: str) -> bool:
    return concept in ("side", "modality", "plane", "2", "between") or section(concept) in ("what is asked", "generic")


def _optional_heads(sentence: Sentence) -> set[str]:
    """The generic nouns that end a longer name."""
    heads = set()
    named = [term for term in sentence.terms if term.words != ("s",)]
    for before, term in pairwise(named):
        if before.concepts and len(term.concepts) == 1:
            (head,) = term.concepts
            follows_organ = section(before.concepts[-1]) == "anatomy"
            if head in _HEADS or section(head) == "generic" or (head in _HEADS_OF_FINDINGS and not follows_organ):
                heads.add(head)
    return heads


def _padding(old: Sentence, new: Sentence) -> set[str]:
    padding = {concept for term in new.content if is_padding(term) for concept in term.concepts}
    # In an open question, "What is the tumor?" must not become "What is the tumor made of?".
    if old.form == "open" and not any(section(concept) == "what is asked" for concept in old.concepts):
        return {concept for concept in padding if section(concept) != "what is asked"}
    return padding


def _subjects(sentence: Sentence) -> set[str]:
    pointers = ("this", "these") if sentence.form == "open" else ("this", "these", "the")
    pointed_at = [term for before, term in pairwise(sentence.terms) if before.words[-1] in pointers]
    return {name for term in pointed_at for name in term.concepts if name in _SUBJECTS}
