"""Finds where a question's subject ends, which is all the grammar that other sentence forms need.

It goes by closed classes of words and by endings, so it needs to know no medical word. In doubt it gives up.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


BE = _words("is are was were")
AUXILIARIES = BE | _words("do does did has have had can could will would should may might must")
DETERMINERS = _words("a an the this these that those its their his her any some no all both each")
PREPOSITIONS = _words(
    "of in on at to for with within without from by as than about into onto over under above below beneath behind "
    "between among around near along across through throughout inside outside beyond against towards toward after "
    "before during via like upon"
)
_PRONOUNS = _words("there it they you we i he she")
_CONJUNCTIONS = _words("and or but nor")
_OPENS_A_CLAUSE = AUXILIARIES | _words("that which who whose where when while whereas if because what how why")
_ADVERBS = _words("not well ill more less most very too also still now often always never quite so much almost only")
_STATES = _words(
    "present absent visible evident apparent normal abnormal healthy unhealthy intact patent clear regular irregular "
    "symmetric symmetrical asymmetric benign malignant positive negative large small larger smaller bigger big wide "
    "narrow thick thin sharp smooth flat round pale dark bright dense solid soft firm hard acute chronic prominent "
    "adequate consistent compatible suggestive indicative characteristic typical similar due responsible common "
    "likely wrong open empty full red white black brown yellow blue pink tan grey gray high low deep diffuse focal "
    "uniform homogeneous homogenous heterogeneous equal equivalent striking unremarkable identical opaque tall heavy "
    "plentiful obvious spongy bold"
)
_PARTICIPLES = _words(
    "seen shown found taken given made known broken torn swollen lost done drawn been kept held used "
    "said thought undergone gone laid"
)
_ADJECTIVE_ENDING = re.compile(r"[\w-]{3,}(?:ic|al|ous|ar|ive|oid|ile|ble|ent|ant|ary|ish|less|dense|tense|form)")
_SHORTEST_ED_FORM, _SHORTEST_ING_FORM = 5, 6
"""Shorter words with these endings, such as "red" and "ring", are no forms of a verb."""
_VERB_ENDING = re.compile(r"\w{4,}(?:ate|ize|ise|ify)")
_COMPOUND_ADJECTIVE = re.compile(
    r"\S+ (?:weighted|shaped|sized)|(?:fluid|air|gas|blood) filled|(?:ring|rim|contrast|non) (?:enhanced|enhancing)"
)
_ASIDE = re.compile(r"(?P<subject>[^,]+, (?:in )?which [^,]+,) (?P<after>.+)")
_THINGS_POINTED_AT = _words("image picture photo photograph scan slide section film study patient lesion part")
_VERBS = _words(
    "show contain have include demonstrate reveal depict display exhibit appear look seem exist indicate suggest "
    "represent involve affect invade extend consist belong occur lie arise develop surround resemble enhance compress "
    "obstruct require reflect illustrate highlight possess become remain produce replace infiltrate occupy penetrate "
    "manifest persist accumulate undergo vary differ reach exceed communicate originate protrude bulge encase displace "
    "confirm identify express tend correspond constitute comprise enter follow undermine distort involve mean see "
    "suffer lack retain divide disappear grow begin give take make come go fill connect contribute predominate "
    "receive bring add tell know get explain describe induce spare obscure prevent treat "
    "imply resolve assume expose"
)
_VERBS_OR_NOUNS = _words(
    "form cause point line stain result cross cover measure lead spread project increase decrease support need use "
    "stand present range mark block work function touch bleed blanch run pass rest account help play feature "
    "contrast"
)


class Clause(NamedTuple):
    """A statement in two parts. The predicate starts with its verb."""

    subject: str
    predicate: str

    def __str__(self) -> str:
        return f"{self.subject} {self.predicate}"


def statement(auxiliary: str, rest: str) -> Clause | None:
    """The statement that a question inverts, from its auxiliary verb and the rest. None if its subject is in doubt.

    >>> str(statement("is", "the optic disc markedly pale")), str(statement("does", "the wall contain fat"))
    ('the optic disc is markedly pale', 'the wall contains fat')
    """
    if aside := _ASIDE.match(rest):  # The subject ends where its aside does.
        tail = statement(auxiliary, f"it {aside['after']}")
        return Clause(aside["subject"], tail.predicate) if tail and tail.subject == "it" else None
    words = rest.split()
    bare = [word.lower().rstrip(",") for word in words]
    takes_a_participle = auxiliary in BE or auxiliary in ("has", "have", "had")
    start = _predicate_start(words, bare) if takes_a_participle else _verb_place(bare)
    if auxiliary == "do" and len(words) > 1:
        start = start or len(words) - 1  # The words of its statement are the same wherever the verb is.
    if not start or start >= len(words):
        return None
    subject, predicate = " ".join(words[:start]).rstrip(","), words[start:]
    if auxiliary == "does":
        if _has_second_verb(bare[start:]):
            return None
        return Clause(subject, " ".join([third_person(predicate[0]), *predicate[1:]]))
    if auxiliary == "do":
        return Clause(subject, " ".join(predicate))
    return Clause(subject, " ".join([auxiliary, *predicate]))


def third_person(verb: str) -> str:
    """A verb in the form that follows "it".

    >>> [third_person(verb) for verb in ("show", "have", "vary", "cross")]
    ['shows', 'has', 'varies', 'crosses']
    """
    if verb == "have":
        return "has"
    if re.search(r"[^aeiou]y$", verb):
        return verb[:-1] + "ies"
    return verb + ("es" if verb.endswith(("s", "sh", "ch", "o")) else "s")


PLURAL_VERBS = _VERBS | _VERBS_OR_NOUNS
SURE_VERBS = _VERBS | frozenset(map(third_person, _VERBS))


def starts_with_predicate(rest: str) -> bool:
    """Whether no subject follows the verb "be", as in "What is | replaced by fat?" and "What is | in the lumen?"."""
    first = rest.lower().split()[0]
    if first.endswith(",") and (first[:-1] in _STATES or is_participle(first[:-1])):
        return True
    words = [word.rstrip(",") for word in rest.lower().split()]
    while len(words) > 1 and _is_adverb(words[0]):
        words = words[1:]
    return words[0] in PREPOSITIONS or words[0] == "being" or _is_predicate_at(words, 0)


def is_participle(word: str) -> bool:
    """Whether a word in lower case is a past participle, such as "dilated" or "seen"."""
    return word in _PARTICIPLES or (len(word) >= _SHORTEST_ED_FORM and word.endswith("ed"))


def _verb_place(words: Sequence[str]) -> int | None:
    """Where the main verb stands after "does" or the like: a sure verb, else a likely one, else a verb's ending."""
    end = _first_clause_end(words)
    for verbs in (_VERBS | {"be"}, _VERBS_OR_NOUNS):
        for place in range(1, end):
            if words[place] in verbs and _may_end_a_subject(words, place - 1):
                return place
    for place in range(2, end):
        has_no_noun_after = place + 1 == end or words[place + 1] in (DETERMINERS | PREPOSITIONS) - {"of"}
        if has_no_noun_after and _VERB_ENDING.fullmatch(words[place]) and _may_end_a_subject(words, place - 1):
            return place
    return None


def _has_second_verb(words: Sequence[str]) -> bool:
    return any(word in _CONJUNCTIONS and after in _VERBS for word, after in pairwise(words))


def _predicate_start(written: Sequence[str], words: Sequence[str]) -> int | None:
    """Where the predicate starts after "is" or "has". `words` are the `written` ones in lower case, without commas."""
    if words[0] in _PRONOUNS:
        return 1
    end = _first_clause_end(words)
    openers = [place for place in range(1, end) if _opens_a_predicate(words, place)]
    last = end - 1
    ends_in_adjective = last > 0 and is_adjective(words[last]) and words[last - 1] not in DETERMINERS | PREPOSITIONS
    has_noun_predicate = any(words[place] in ("a", "an", "the") for place in openers)
    if ends_in_adjective and not has_noun_predicate:
        start = _with_modifiers(written, words, last)
        earlier = [place for place in openers if place < start]
        if not earlier or words[last] in _STATES:
            return start if _may_end_a_subject(words, start - 1) else None
        # "Is the mass seen in the liver cystic?" and "Is the mass made of solid material?" look alike.
        return None
    if openers:
        start = _with_modifiers(written, words, openers[0])
        return start if _may_end_a_subject(words, start - 1) else None
    return _start_of_plain_predicate(words[:end])


def _start_of_plain_predicate(words: Sequence[str]) -> int | None:
    """Where a predicate starts that is only a name or a place: "Is this | psoriasis?", "Is it | in the lung?"."""
    if words[0] in ("this", "these") and len(words) > 1:
        if words[1] not in _THINGS_POINTED_AT:
            return 1
        return 2
    places = [place for place in range(1, len(words)) if words[place] in PREPOSITIONS and words[place] != "of"]
    if words[0] == "the" and not places and (len(words) == 3 or words[-1].endswith("ing")):
        start = _with_modifiers(words, words, len(words) - 1)
        return start if _may_end_a_subject(words, start - 1) else None
    if len(places) != 1 or words[places[0]] == "with" or is_adjective(words[places[0] - 1]):
        return None
    return places[0] if _may_end_a_subject(words, places[0] - 1) else None


def _first_clause_end(words: Sequence[str]) -> int:
    """A word such as "that" or "which" starts a second clause, whose verbs are not the question's."""
    for place in range(1, len(words)):
        if words[place] in _OPENS_A_CLAUSE and words[place] != "have":
            return place
    return len(words)


def _opens_a_predicate(words: Sequence[str], place: int) -> bool:
    before = words[place - 1]
    if words[place] in ("a", "an", "the"):
        takes_an_object = before.endswith("ing") or is_participle(before) or before in ("all", "both", "half")
        return _may_end_a_subject(words, place - 1) and not takes_an_object
    return _may_end_a_subject(words, place - 1) and _is_predicate_at(words, place)


def _is_predicate_at(words: Sequence[str], place: int) -> bool:
    """Whether an adjective or participle stands here with no noun after it."""
    word = words[place]
    after = words[place + 1] if place + 1 < len(words) else ""
    if word in ("been", "caused", "undergone"):
        return True
    if word.endswith("ing") and len(word) >= _SHORTEST_ING_FORM:
        if place == 0 and after in ("", "in", "with", "here"):
            return True
        return after in DETERMINERS or after in ("to", "into", "at", "as", "from", "on", "up", "out")
    has_no_noun = not after or after in PREPOSITIONS or after in _CONJUNCTIONS or after == "here" or _is_adverb(after)
    has_no_noun = has_no_noun or after.startswith("(")
    return has_no_noun and (word in _STATES or is_participle(word) or (after == "to" and is_adjective(word)))


def _with_modifiers(written: Sequence[str], words: Sequence[str], start: int) -> int:
    """Move a predicate's start back over its adverbs, and over the adjectives in a list with it."""
    while start > 1:
        before = words[start - 1]
        if _is_adverb(before) or _COMPOUND_ADJECTIVE.fullmatch(f"{before} {words[start]}"):
            start -= 1
        elif before in _CONJUNCTIONS and start > 2:
            start -= 2
        elif written[start - 1].endswith(",") and (is_adjective(before) or "-" in before):
            start -= 1
        else:
            break
    return start


def _may_end_a_subject(words: Sequence[str], place: int) -> bool:
    if place == 0 and words[0] in ("this", "these", "that"):
        return True
    if words[place] == "above":  # As in "the image above".
        return words[place - 1] in _THINGS_POINTED_AT
    return words[place] not in DETERMINERS and words[place] not in PREPOSITIONS and words[place] not in _CONJUNCTIONS


def is_adjective(word: str) -> bool:
    """Whether a word in lower case is a common adjective, or ends as one does."""
    return word.rpartition("-")[2] in _STATES or is_participle(word) or bool(_ADJECTIVE_ENDING.fullmatch(word))


def _is_adverb(word: str) -> bool:
    return word in _ADVERBS or (word.endswith("ly") and not word.endswith(("aly", "belly", "dactyly", "ply", "early")))
