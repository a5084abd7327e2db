"""Words that go without saying: a rewrite may add them, or leave them out, and still ask the same."""

from itertools import pairwise

from seqa_datasets.guard.lexicon import Term, is_padding, section
from seqa_datasets.guard.sentence import Sentence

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
_PLAIN_SECTIONS = ("term", "modality", "generic", "what is asked")
"""A concept of any other section names a part, a finding or a quality wherever it stands."""
_LONGEST_PLAIN_VERB = 8
"""Longer ones tend to be technical, as "comminuted" and "cavitating" are."""
_BEFORE_A_VERB = frozenset(("you", "we", "i"))
_AFTER_A_VERB = frozenset(("the", "this", "a", "an", "on", "in", "at", "from", "as", "by", "with", "up", "out", "to"))


def goes_without_saying(old: Sentence, new: Sentence, dropped: list[str], added: list[str]) -> bool:
    """Whether all that a rewrite dropped and added could as well be left unsaid.

    >>> goes_without_saying(Sentence("Is the psoas muscle big?"), Sentence("Is the psoas big?"), ["muscle"], [])
    True
    """
    old_heads, new_heads = _optional_heads(old), _optional_heads(new)
    if old_heads.intersection(dropped) and new_heads.intersection(added):
        return False
    may_go = old_heads | (_SETTINGS if len(new.concepts) > 1 else set())
    may_come = new_heads | _subjects(new) | _padding(old, new) | _linking_verbs(old, new)
    return may_go.issuperset(dropped) and may_come.issuperset(added)


def implied(sentence: Sentence) -> set[str]:
    """The concepts that a sentence's words imply, as "lobe" does "lung"."""
    concepts = {concept for term in sentence.terms for concept in term.implies}
    # Whatever has a finding is affected by it. An unknown word beside a body part is likely to be one.
    sections = {section(concept) for concept in sentence.concepts}
    if sections & {"finding", "opposite terms"} or sections >= {"term", "anatomy"}:
        concepts.add("involved")
    return concepts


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


def _padding(old: Sentence, new: Sentence) -> set[str]:
    padding = {concept for term in new.content if is_padding(term) for concept in term.concepts}
    # In an open question, "What is the tumor?" must not become "What is the tumor made of?".
    if old.form == "open" and not any(section(concept) == "what is asked" for concept in old.concepts):
        return {concept for concept in padding if section(concept) != "what is asked"}
    return padding


def _linking_verbs(old: Sentence, new: Sentence) -> set[str]:
    """Plain verbs that only link the question's own terms, and so narrow nothing."""
    if len(old.concepts) < 2:  # With nothing to link, a new verb is what the rewrite asks about.
        return set()
    concepts: set[str] = set()
    for before, term, after in zip(new.terms, new.terms[1:], new.terms[2:], strict=False):
        is_plain = all(section(concept) in _PLAIN_SECTIONS for concept in term.concepts)
        if is_plain and _only_links(before, term, after) and not (old.form == "open" and _is_asked_for(term)):
            concepts.update(term.concepts)
    return concepts


def _only_links(before: Term, term: Term, after: Term) -> bool:
    """As in "would you grade the" and "vessels growing on"."""
    word = term.words[-1]
    if len(word) > _LONGEST_PLAIN_VERB:
        return False
    is_verb = before.words[-1] in _BEFORE_A_VERB or word.endswith(("ing", "ed"))
    is_joined_on = before.words[-1] in ("and", "or", "with", "any", "a", "the")
    return is_verb and after.words[0] in _AFTER_A_VERB and not is_joined_on and "cause" not in term.concepts


def _is_asked_for(term: Term) -> bool:
    return any(section(concept) == "what is asked" for concept in term.concepts)
