"""Changes of meaning that keep every word: terms that change places, and "and" for "or"."""

from itertools import pairwise

from seqa_datasets.guard.lexicon import Term
from seqa_datasets.guard.sentence import Sentence
from seqa_datasets.guard.spelling import stems

_DIRECTED_LINKS = {"than": "than", "to": "to", "into": "in", "in": "in", "within": "in", "from": "from", "over": "over"}
_BEFORE_AN_OBJECT = frozenset(("the", "a", "an", "to", "by"))
_DETERMINERS = frozenset(("the", "a", "an", "this", "these"))
_MUTUAL = frozenset(("near", "same", "similar", "location"))
"""If a is near b, then b is near a."""
_PASSIVE_PHRASES = frozenset(("due to", "secondary to", "attributable to", "result from", "results from", "result of"))
_TURNING = frozenset(("by", "and", "or", *(phrase.split()[0] for phrase in _PASSIVE_PHRASES)))
"""Words that can change how terms relate while these keep their order."""


def changed_roles(old: Sentence, new: Sentence) -> str:
    """Why the terms play other parts in the rewrite, or an empty text.

    >>> changed_roles(Sentence("Does the tumor invade the nerve?"), Sentence("Does the nerve invade the tumor?"))
    'roles: its terms changed places'
    """
    if _swaps_qualifiers(old, new):
        sided = {"left", "right"} <= set(old.concepts)
        return "side: the sides changed places" if sided else "roles: its qualifiers changed places"
    old_relations, new_relations = _relations(old), _relations(new)
    for link in sorted(old_relations.keys() & new_relations.keys()):
        if _is_reversed(old_relations[link], new_relations[link]):
            return f"{'comparison' if link == 'than' else 'roles'}: its terms changed places"
    return ""


def keeps_order(old: Sentence, new: Sentence) -> bool:
    """Whether both have the same concepts in the same order and voice, which spares all other comparisons."""
    return old.concepts == new.concepts and _TURNING.intersection(old.words) == _TURNING.intersection(new.words)


def swaps_and_for_or(old: Sentence, new: Sentence) -> bool:
    """Whether one sentence asks for both of two things, and the other for either."""
    links = [{term.words for term in sentence.terms} & {("and",), ("or",)} for sentence in (old, new)]
    return len(links[0]) == len(links[1]) == 1 and links[0] != links[1]


def _name(term: Term) -> str:
    """The same for a term's forms and synonyms."""
    return min(stems(term.concepts[-1]), key=lambda stem: (len(stem), stem))


def _swaps_qualifiers(old: Sentence, new: Sentence) -> bool:
    """Whether "left kidney and right lung" became "right kidney and left lung"."""
    before, after = _neighbours(old), _neighbours(new)
    lost, gained = before - after, after - before
    for qualifier, noun in lost:
        for other_qualifier, other_noun in lost:
            distinct = len({qualifier, noun, other_qualifier, other_noun}) == 4
            if distinct and (qualifier, other_noun) in gained and (other_qualifier, noun) in gained:
                return True
    return False


def _neighbours(sentence: Sentence) -> set[tuple[str, str]]:
    return {(_name(one), _name(two)) for one, two in pairwise(sentence.terms) if one.concepts and two.concepts}


Relation = tuple[list[str], list[str]]
"""The names in a subject and in its object, each from the link outwards."""


def _relations(sentence: Sentence) -> dict[str, Relation]:
    """By their link: a preposition, or a content word that takes an object, as in "invades the" or "nasal to"."""
    relations = {}
    for place, (term, following) in enumerate(pairwise(sentence.terms)):
        takes_object = following.words[0] in _BEFORE_AN_OBJECT or term.words[-1] in _BEFORE_AN_OBJECT
        if term.words == ("than",) or (term.words[0] in _DIRECTED_LINKS and _has_content_next(sentence, place)):
            link = _DIRECTED_LINKS[term.words[0]]
        elif term.concepts and takes_object and term.concepts[0] not in _MUTUAL:
            link = _name(term)
        else:
            continue
        if link not in relations:
            before = [_name(other) for other in reversed(sentence.terms[:place]) if other.concepts]
            after = [_name(other) for other in sentence.terms[place + 1 :] if other.concepts]
            is_passive = following.words == ("by",) or " ".join(term.words) in _PASSIVE_PHRASES
            relations[link] = (after, before) if is_passive else (before, after)
    return relations


def _has_content_next(sentence: Sentence, place: int) -> bool:
    """True for "in the liver", and false for "in this image"."""
    following = [term for term in sentence.terms[place + 1 : place + 3] if term.words[0] not in _DETERMINERS]
    return bool(following and following[0].concepts)


def _is_reversed(old: Relation, new: Relation) -> bool:
    (old_subject, old_object), (new_subject, new_object) = _distinct(old), _distinct(new)
    if not (old_object and new_object):
        return False
    return old_object[0] in new_subject and new_object[0] in old_subject


def _distinct(relation: Relation) -> Relation:
    """Without the names that are on both sides of the link."""
    subject, target = relation
    return [name for name in subject if name not in target], [name for name in target if name not in subject]
