"""Changes of meaning that keep every word: terms that change places, and "and" for "or"."""

import re
from collections.abc import Sequence
from itertools import pairwise, product

from seqa_datasets.guard.lexicon import Term
from seqa_datasets.guard.sentence import Sentence
from seqa_datasets.guard.spelling import stems

_DIRECTED_LINKS = {"than": "than", "to": "to", "into": "in", "in": "in", "within": "in", "from": "from", "over": "over"}
_PLACING = frozenset(_DIRECTED_LINKS.values()) - {"than"}
CONVERSES = (
    *({"larger", "smaller"}, {"more", "less"}, {"upper", "lower"}, {"anterior", "posterior"}),
    *({"proximal", "distal"}, {"medial", "lateral"}, {"bright", "dark"}, {"thick", "thin"}),
)
_BEFORE_AN_OBJECT = frozenset(("the", "a", "an", "to", "by", "than", "over", "side"))
_DETERMINERS = frozenset(("the", "a", "an", "this", "these"))
_INVERTING = ("is", "are", "do", "does")
_ATTACHING = _DETERMINERS | {"in", "on", "of"}
_MUTUAL = frozenset(("near", "same", "similar", "location"))
"""If a is near b, then b is near a."""
_PASSIVE_PHRASES = frozenset(("due to", "secondary to", "attributable to", "result from", "results from", "result of"))
_ASKS_WHO_DOES = re.compile(r"(?:what|which)(?: \w+)?? (?:is |are )?(\w+(?:ing|s)) (?:the|this|these) ")
_ASKS_TO_WHOM = re.compile(
    r"(?:what|which)(?: \w+)? (?:(?:is|are) (?:the|this|these) .+ (\w+ing)|(?:does|do) .+ (\w+))$"
)
_BOUNDING = frozenset(("than", "more", "less", "at most", "upper", "lower", "multiple"))
_TURNING = frozenset(("than", "by", "and", "or", *(phrase.split()[0] for phrase in _PASSIVE_PHRASES)))
"""Words that can change how terms relate while these keep their order."""


def changed_roles(old: Sentence, new: Sentence) -> str:
    """Why the terms play other parts in the rewrite, or an empty text.

    >>> changed_roles(Sentence("Does the tumor invade the nerve?"), Sentence("Does the nerve invade the tumor?"))
    'roles: its terms changed places'
    """
    if _swaps_qualifiers(old, new):
        sided = {"left", "right"} <= set(old.concepts)
        return "side: the sides changed places" if sided else "roles: its qualifiers changed places"
    if _asks_for_other_role(old.key, new.key) or _asks_for_other_role(new.key, old.key):
        return "roles: it asks for the other party"
    if _loses_a_bound(old, new) or _loses_a_bound(new, old):
        return "comparison: a bound became an exact value, or the reverse"
    old_relations, new_relations = _relations(old), _relations(new)
    links = [(link, link) for link in old_relations.keys() & new_relations.keys()]
    # Links that differ are synonyms by now, as "larger than" and "exceeds" are.
    only_old, only_new = old_relations.keys() - new_relations.keys(), new_relations.keys() - old_relations.keys()
    links += product(only_old - _PLACING, only_new - _PLACING)
    if any(_is_reversed(old_relations[before], new_relations[after]) for before, after in links):
        kind = "comparison" if "than" in old_relations else "roles"
        return f"{kind}: its terms changed places"
    return ""


def is_converse(old: Sentence, new: Sentence, dropped: Sequence[str], added: Sequence[str]) -> bool:
    """Whether the one change is from "a is larger than b" to "b is smaller than a", or the like."""
    if len(dropped) != 1 or len(added) != 1 or {*dropped, *added} not in CONVERSES:
        return False
    before, after = _relations(old).get(_stem(dropped[0])), _relations(new).get(_stem(added[0]))
    return bool(before and after and _is_reversed(before, after))


def keeps_order(old: Sentence, new: Sentence) -> bool:
    """Whether both have the same concepts in the same order and voice, which spares all other comparisons."""
    return old.concepts == new.concepts and _TURNING.intersection(old.words) == _TURNING.intersection(new.words)


def swaps_and_for_or(old: Sentence, new: Sentence) -> bool:
    """Whether one sentence asks for both of two things, and the other for either."""
    before, after = ({term.words for term in sentence.terms} & {("and",), ("or",)} for sentence in (old, new))
    return len(before) == 1 and len(after) == 1 and before != after


def _name(term: Term) -> str:
    """The same for a term's forms and synonyms."""
    return " ".join(map(_stem, term.concepts))


def _stem(concept: str) -> str:
    return min(stems(concept), key=lambda stem: (len(stem), stem))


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


def _loses_a_bound(one: Sentence, other: Sentence) -> bool:
    """Whether "thicker than 3 mm" became "3 mm thick"."""
    has_bound = any(word == "than" and after[0].isdigit() for word, after in pairwise(one.words))
    return has_bound and not any(_BOUNDING.intersection((*term.words, *term.concepts)) for term in other.terms)


def _asks_for_other_role(one: str, other: str) -> bool:
    """Whether "What is causing the obstruction?" became "What is the obstruction causing?"."""
    doer, done_to = _ASKS_WHO_DOES.match(one), _ASKS_TO_WHOM.match(other)
    return bool(doer and done_to and stems(doer[1]) & stems(done_to[1] or done_to[2]))


def _neighbours(sentence: Sentence) -> set[tuple[str, str]]:
    """The pairs of content terms that stand next to each other, apart from articles and the like between them."""
    names: list[str] = []
    for term in sentence.terms:
        if len(term.words) > 1 and term.parts:
            names += map(_stem, term.parts)
        elif term.words[0] not in _ATTACHING:
            names.append(_name(term))
    return {(one, two) for one, two in pairwise(names) if one and two}


Relation = tuple[list[str], list[str]]
"""The names in a subject and in its object, each from the link outwards."""


def _relations(sentence: Sentence) -> dict[str, Relation]:
    """A sentence's relations, by their link.

    A link is a preposition, or a content word that takes an object, as in "invades the" or "nasal to".
    """
    relations = {}
    if sentence.key.startswith(("compared ", "relative ")):  # As in "Compared with the spleen, is the liver larger?".
        verb = next((place for place, term in enumerate(sentence.terms) if term.words[0] in _INVERTING), 0)
        halves = (sentence.terms[verb:], sentence.terms[:verb])
        subject, target = ([_name(term) for term in half if term.concepts] for half in halves)
        return {"than": (subject, target)}
    for place, (term, following) in enumerate(pairwise(sentence.terms)):
        if term.words == ("than",) or (term.words[0] in _DIRECTED_LINKS and _has_content_next(sentence, place)):
            link = _DIRECTED_LINKS[term.words[0]]
        elif term.concepts and term.concepts[0] not in _MUTUAL and _takes_an_object(term, following):
            link = _name(term)
        else:
            continue
        if link not in relations:
            before = [_name(other) for other in reversed(sentence.terms[:place]) if other.concepts]
            after = [_name(other) for other in sentence.terms[place + 1 :] if other.concepts]
            is_passive = following.words == ("by",) or " ".join(term.words) in _PASSIVE_PHRASES
            relations[link] = (after, before) if is_passive else (before, after)
    return relations


def _takes_an_object(term: Term, following: Term) -> bool:
    if following.words == ("of",):  # As in "in front of".
        return term.words == ("front",)
    return following.words[0] in _BEFORE_AN_OBJECT or term.words[-1] in _BEFORE_AN_OBJECT


def _has_content_next(sentence: Sentence, place: int) -> bool:
    """True for "in the liver", and false for "in this image"."""
    following = [term for term in sentence.terms[place + 1 : place + 3] if term.words[0] not in _DETERMINERS]
    return bool(following and following[0].concepts)


def _is_reversed(old: Relation, new: Relation) -> bool:
    """Whether each relation's object is in the other's subject."""
    shared = set(old[0] + old[1]) & set(new[0] + new[1])
    (old_subject, old_object), (new_subject, new_object) = _distinct(old, shared), _distinct(new, shared)
    if not (old_object and new_object):
        return False
    return old_object[0] in new_subject and new_object[0] in old_subject


def _distinct(relation: Relation, shared: set[str]) -> Relation:
    """Only the `shared` names, and of those only the ones that are on one side of the link."""
    subject, target = relation
    kept = shared - set(subject).intersection(target)
    return [name for name in subject if name in kept], [name for name in target if name in kept]
