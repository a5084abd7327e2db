"""What one sentence asserts, denies, doubts or only mentions.

A sentence splits into clauses at "but" and the like, and a clause into phrases at commas, "and", "or", brackets and
the words that open an aside. Each phrase has a role. A negation reaches from its cue to the end of its list.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from seqa_metrics.cache_sizes import CACHED_SENTENCES
from seqa_metrics.reading import lexicon as cue
from seqa_metrics.reading.lexicon import Term, term, tokens

_LIST_JOINERS = frozenset((cue.COMMA, cue.AND, cue.OR))
_BRACKETS = frozenset((cue.GLOSS, cue.GLOSS_END))
_JOINERS = _LIST_JOINERS | _BRACKETS | {cue.ASIDE, cue.LANDMARK}

# The roles of a phrase.
MAIN = "main"
TENTATIVE = "tentative"  # It may be a cyst.
GLOSS = "gloss"  # It is a CT (computed tomography).
ASIDE = "aside"  # It is the spleen, which lies next to the stomach.
DOUBTED = "doubted"  # I cannot tell whether it is a cyst.


@dataclass(slots=True)
class Phrase:
    """A stretch of a clause. `joiner` is the cue before it, and `role` says how far the speaker stands by it."""

    joiner: str
    tokens: list[str] = field(default_factory=list)
    role: str = MAIN
    asserted: list[Term] = field(default_factory=list)
    denied: list[Term] = field(default_factory=list)
    has_denial: bool = False

    @property
    def starts_anew(self) -> bool:
        return self.tokens[:1] == [cue.DETERMINER]

    @property
    def has_verb(self) -> bool:
        return cue.VERB in self.tokens


Clause = list[Phrase]


@lru_cache(maxsize=CACHED_SENTENCES)
def clauses(sentence: str) -> list[Clause]:
    """A sentence's clauses, with each phrase's role and terms.

    >>> [(phrase.asserted, phrase.denied) for phrase in clauses("No cyst or scar, and a rib is seen")[0]]
    [([], ['cyst']), ([], ['scar']), (['rib'], [])]
    """
    found = list(_split(tokens(sentence)))
    for clause in found:
        _assign_roles(clause)
        _apply_negation(clause)
    return found


def statements_of(clause: Clause) -> list[Clause]:
    """A clause split where "and" or a comma brings a new subject with a verb of its own."""
    parts: list[Clause] = [[]]
    for phrase in clause:
        stands_alone = phrase.joiner in (cue.AND, cue.COMMA) and phrase.starts_anew and phrase.has_verb
        if stands_alone and any(earlier.has_verb for earlier in parts[-1]):
            parts.append([])
        parts[-1].append(phrase)
    return parts


def _split(sentence: list[str]) -> Iterator[Clause]:
    clause = [Phrase("")]
    for token in sentence:
        phrase = clause[-1]
        if token in _JOINERS:
            if phrase.tokens or phrase.joiner in _BRACKETS:
                clause.append(Phrase(token))
            else:  # In ", and" and ", which", the word decides.
                phrase.joiner = token
        elif token == cue.BREAK:
            yield clause
            clause = [Phrase("")]
        elif token == cue.VERB and _awaits_main_verb(clause):
            clause.append(Phrase("", [token]))
        else:
            phrase.tokens.append(token)
    yield clause


def _awaits_main_verb(clause: Clause) -> bool:
    """Whether an aside broke into the subject, as in "The organ next to the liver | is the spleen"."""
    aside = clause[-1]
    has_its_own_verb = aside.joiner == cue.ASIDE and aside.has_verb and aside.tokens[-1] != cue.VERB
    return (has_its_own_verb or aside.joiner == cue.LANDMARK) and not any(each.has_verb for each in clause[:-1])


def _assign_roles(clause: Clause) -> None:
    """An aside or a doubt lasts to the end of the clause, unless the main statement is still to come."""
    role, outside_brackets, main_has_verb = MAIN, MAIN, False
    for place, phrase in enumerate(clause):
        if phrase.joiner == cue.GLOSS:
            outside_brackets = role
            if role in (MAIN, TENTATIVE):
                role = GLOSS
        elif phrase.joiner == cue.GLOSS_END:
            role = outside_brackets
        elif phrase.joiner in (cue.ASIDE, cue.LANDMARK):
            role = DOUBTED if role == DOUBTED else ASIDE
        elif role in (ASIDE, GLOSS) and _resumes(phrase, main_has_verb):
            role = MAIN
        elif role == MAIN and main_has_verb and _is_apposition(clause, place):
            role = GLOSS
        if cue.DOUBT in phrase.tokens:
            role = DOUBTED
            for earlier in _shared_subject(clause, place):
                earlier.role = DOUBTED
        elif cue.MAYBE in phrase.tokens and role == MAIN:
            role = TENTATIVE
        phrase.role = role
        main_has_verb = main_has_verb or (role == MAIN and phrase.has_verb)


def _resumes(phrase: Phrase, main_has_verb: bool) -> bool:
    """Whether a phrase after an aside goes back to the main statement."""
    if phrase.joiner == cue.AND:
        return phrase.starts_anew and phrase.has_verb
    return phrase.joiner in ("", cue.COMMA) and not main_has_verb


def _is_apposition(clause: Clause, place: int) -> bool:
    """As in "It is a CT, an X-ray technique": it restates the answer, and is no item of a list."""
    phrase = clause[place]
    if phrase.joiner != cue.COMMA or not phrase.starts_anew or phrase.has_verb:
        return False
    before = clause[place - 1]
    follows_a_term = before.joiner == cue.GLOSS_END or any(isinstance(token, Term) for token in before.tokens)
    return follows_a_term and not _list_goes_on(clause, place)


def _list_goes_on(clause: Clause, place: int) -> bool:
    """Whether the commas from here on lead to an "and" or an "or"."""
    for phrase in clause[place + 1 :]:
        if phrase.joiner != cue.COMMA and phrase.joiner not in _BRACKETS:
            return phrase.joiner in (cue.AND, cue.OR)
    return False


def _shared_subject(clause: Clause, place: int) -> Iterator[Phrase]:
    """The earlier phrases of which this one's verb also speaks, as in "A cyst and a scar are absent"."""
    in_list = False
    while place > 0 and not clause[place - 1].has_verb:
        in_list = in_list or clause[place].joiner in (cue.AND, cue.OR)
        if not in_list or clause[place].joiner not in _LIST_JOINERS:
            return
        place -= 1
        yield clause[place]


def _apply_negation(clause: Clause) -> None:
    negation_reaches_here = False
    for place, phrase in enumerate(clause):
        negation_reaches_here = _read_phrase(phrase, negation_reaches_here and _inherits_negation(clause, place))
        if _denies_its_subject(phrase):
            # After a colon the subject is the phrase before: "Effusion: absent".
            is_bare = not phrase.asserted and not phrase.denied and place > 0 and not phrase.starts_anew
            subjects = [phrase, *_shared_subject(clause, place)]
            if is_bare:
                subjects.append(clause[place - 1])
            for subject in subjects:
                subject.denied += subject.asserted
                subject.asserted = []
                subject.has_denial = True
            negation_reaches_here = False


def _inherits_negation(clause: Clause, place: int) -> bool:
    phrase = clause[place]
    if phrase.joiner == cue.OR or phrase.joiner in _BRACKETS:
        return True
    if phrase.starts_anew:
        return False
    if phrase.joiner == cue.AND:
        return not (phrase.has_verb and clause[place - 1].has_verb)
    return phrase.joiner == cue.COMMA and _list_goes_on(clause, place)


def _read_phrase(phrase: Phrase, is_negated: bool) -> bool:
    """Sort the phrase's terms into asserted and denied. Returns whether a negation reaches on to the next phrase."""
    reaches_on = phrase.has_denial = is_negated
    previous = ""
    for token in phrase.tokens:
        if isinstance(token, Term):
            if is_negated or previous == cue.NON:
                phrase.denied.append(token)
            else:
                phrase.asserted.append(token)
        elif token == cue.NOT:
            is_negated = reaches_on = phrase.has_denial = True
        elif phrase.denied and (token == cue.VERB or (token == cue.PREPOSITION and phrase.denied[-1].kind != "other")):
            # "No mass in the liver" denies no liver, but "or ascites" may still follow.
            is_negated = False
            reaches_on = reaches_on and token == cue.PREPOSITION
        previous = token
    return reaches_on


def _denies_its_subject(phrase: Phrase) -> bool:
    """As in "is absent", "is not seen" and "is not"."""
    if cue.GONE in phrase.tokens:
        return cue.NOT not in phrase.tokens
    if cue.NOT not in phrase.tokens:
        return False
    after = [token for token in phrase.tokens[phrase.tokens.index(cue.NOT) + 1 :] if token != cue.VERB]
    has_object = any(isinstance(token, Term) and token != term("abnormal") for token in after[1:2])
    return after[:1] in ([], [cue.SEEN]) and not has_object
