"""The guard's main rule: a content word that a rewrite drops or adds needs a reason.

The reasons are another form of the word, a synonym in the lexicon, an acronym, a mended slip of the pen, and a word
that goes without saying. So a word that the guard does not know has to stay.
"""

from itertools import pairwise
from typing import NamedTuple

from seqa_datasets.guard.lexicon import Term, is_listed, section
from seqa_datasets.guard.sentence import Sentence
from seqa_datasets.guard.spelling import is_slip, stems

_HEADS = frozenset(("cell", "muscle", "bone", "nerve"))
"""With the lexicon's generic nouns, these may be left off a name: "the psoas muscle" is "the psoas"."""
_HEADS_OF_FINDINGS = frozenset(("lesion", "disease"))
"""So may these, but not off an organ's: "Crohn's disease" is "Crohn's", and "liver disease" is not "liver"."""
_SUBJECTS = frozenset(("lesion", "eye", "skin", "fundus", "tissue", "cell", "structure", "x-ray"))
"""What an image is of: "Is this melanoma?" may become "Is this lesion a melanoma?"."""
_NEVER_LEFT_UNSAID = frozenset(("location", "bilateral"))
"""A rewrite may spell these out where a word implies them, but "both lungs" must not become "the lungs"."""
_LINKS = frozenset(("of", "and", "the", "s", "which", "what"))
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
    for excuse in (_excuse_respellings, _excuse_acronyms, _excuse_replacements):
        if dropped or added:
            excuse(old, dropped, new, added)
            excuse(new, added, old, dropped)
    _excuse_slips(dropped, added)
    went = _without(dropped, _implied(new) - _NEVER_LEFT_UNSAID)
    came = _without(added, _implied(old))
    if old.form != "open":  # In a yes/no question, "where" and "when" only join clauses.
        went, came = ([name for name in names if name not in ("location", "time")] for names in (went, came))
    if is_choice:  # Its options say what kind of thing it asks for.
        went, came = ([name for name in names if not _names_a_kind(name)] for names in (went, came))
    # A word that goes without saying may come or go, but not take another's place.
    if not came and set(went) <= _optional_heads(old):
        went = []
    elif not went and set(came) <= _optional_heads(new) | _subjects(new):
        came = []
    return Change(went, came)


def _unmatched(one: Sentence, other: Sentence) -> Unmatched:
    unmatched = {}
    for term in one.content:
        missing = [name for name in term.concepts if not _has_concept(other, name)]
        if missing and not all(_has_word(other, word) for word in term.words if word not in _LINKS):
            unmatched[term] = missing
    return unmatched


def _has_concept(sentence: Sentence, concept: str) -> bool:
    if concept in sentence.concepts:
        return True
    return section(concept) == "term" and any(stems(concept) & stems(name) for name in sentence.concepts)


def _has_word(sentence: Sentence, word: str) -> bool:
    """Two words of the lexicon are no forms of each other, even with one stem, as "ileum" and "ileus" have."""
    for term in sentence.terms:
        if term.words == (word,):
            return True
        for other in term.words if term.concepts else ():
            if other == word or (stems(word) & stems(other) and not (is_listed(word) and is_listed(other))):
                return True
    return False


def _excuse_respellings(one: Sentence, ours: Unmatched, other: Sentence, theirs: Unmatched) -> None:
    """One word that the other sentence writes as two: "gallbladder" and "gall bladder"."""
    for first, second in pairwise(other.terms):
        joined = "".join(first.words + second.words)
        for term in one.terms:
            if stems(joined) & stems("".join(term.words)) and len(term.words[0]) > len(first.words[0]) + 1:
                _excuse(ours, term)
                _excuse(theirs, first, second)


def _excuse_acronyms(one: Sentence, ours: Unmatched, other: Sentence, theirs: Unmatched) -> None:
    """An acronym in capitals, for words of the other sentence that have its initials."""
    spelled = [(word, term) for term in other.terms for word in term.words if word not in _LINKS]
    initials = "".join(word[0] for word, _ in spelled)
    for term in list(ours):
        acronym = term.words[0] if term.words[0] in one.acronyms else term.words[0].removesuffix("s")
        if acronym not in one.acronyms or is_listed(acronym):
            continue
        for start in range(len(initials)):
            if initials.startswith(acronym, start):
                terms = [term for _, term in spelled[start : start + len(acronym)]]
                if terms[0] in theirs:
                    _excuse(ours, term)
                    _excuse(theirs, *terms)


def _excuse_replacements(one: Sentence, ours: Unmatched, other: Sentence, theirs: Unmatched) -> None:
    """A word that may stand for a concept, and came where that concept went."""
    for stand_in in other.terms:
        is_new = stand_in in theirs or (not stand_in.concepts and stand_in.words[0] not in one.words)
        if stand_in.may_replace and is_new:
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
    # Whatever has a finding is affected by it.
    if any(section(concept) in ("finding", "opposite terms") for concept in sentence.concepts):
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


def _subjects(sentence: Sentence) -> set[str]:
    pointers = ("this", "these") if sentence.form == "open" else ("this", "these", "the")
    pointed_at = [term for before, term in pairwise(sentence.terms) if before.words[-1] in pointers]
    return {name for term in pointed_at for name in term.concepts if name in _SUBJECTS}
