"""Finds the sentence in which a reply answers an open question, and what that sentence commits to."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest

from seqa_metrics.reading import lexicon as cue
from seqa_metrics.reading.clauses import ASIDE, DOUBTED, GLOSS, MAIN, TENTATIVE, Clause, Phrase, clauses
from seqa_metrics.reading.lexicon import Term, rivals, term
from seqa_metrics.reading.questions import IMAGING, Question
from seqa_metrics.reading.sentences import is_definition, is_general, points_at_the_image, sentences

_MAY_CONCLUDE = re.compile(
    r"(?i)there?fore|thus|hence|conclusion|summar|answer|diagnosis|impression"
    r"|actually|wait|correction|second thought|closer|reflection|favou?r"
)
_DETAILS = frozenset(("larg", "small"))
"""Beside other terms, these stems do not make another answer: "a large mass" agrees with "a mass"."""
_SETTING_KINDS = IMAGING | {"specimen"}


@dataclass(slots=True)
class Statement:
    """The terms of one sentence, by how the speaker stands to them."""

    items: list[list[Term]] = field(default_factory=list)
    """What it asserts, phrase by phrase."""
    asserted: set[Term] = field(default_factory=set)
    denied: set[Term] = field(default_factory=set)
    glossed: set[Term] = field(default_factory=set)
    """What restates the answer, in brackets or in apposition."""
    mentioned: set[Term] = field(default_factory=set)
    """What stands in an aside."""
    guessed: set[Term] = field(default_factory=set)
    """What is only one side of an "or"."""
    has_denial: bool = False
    is_conclusion: bool = False
    is_tentative: bool = False


def statement(sentence: str, question: Question) -> Statement:
    """What a sentence says. A tentative phrase counts only where no firm one says anything new.

    >>> from seqa_metrics.reading.questions import read_question
    >>> said = statement("It is a cyst near the liver, but may be a scar.", read_question("What is it?"))
    >>> sorted(said.asserted), said.mentioned
    (['cyst', 'near'], {'liver'})
    """
    said, parsed = Statement(), clauses(sentence)
    for clause in parsed:
        if said.items and _is_conclusion(clause):  # "It looks like A, but actually it is B."
            said = Statement()
        _add_clause(said, clause, MAIN, question)
    if said.asserted <= question.topic:
        for clause in parsed:
            _add_clause(said, clause, TENTATIVE, question)
    if question.gives_a_relation and said.asserted <= question.topic:  # "What is it next to?"
        for clause in parsed:
            _add_clause(said, clause, ASIDE, question)
    if question.alternatives:
        _turn_comparison(said, question)
    return said


def answering_statement(text: str, question: Question) -> Statement:
    """The reply's conclusion; else its first sentence that fits the question; else the first that says anything."""
    parts = sentences(text)
    if len(parts) == 1:
        return statement(parts[0], question)
    for part in reversed(parts[1:]):
        if _MAY_CONCLUDE.search(part):
            said = statement(part, question)
            if said.is_conclusion and _fits(said, question):
                return said
    first = None
    seen = observations(parts, question)
    for said in seen:
        if _fits(said, question):
            return _with_further_guesses(said, seen, question)
        first = first or said
    return first or Statement()


def _with_further_guesses(said: Statement, later: Iterator[Statement], question: Question) -> Statement:
    """ "It may be A. It may be B." offers two guesses."""
    following = next(later, None) if said.is_tentative else None
    if following and following.is_tentative and _fits(following, question):
        kinds = {each.kind for each in key_terms(said, question)}
        if any(each.kind in kinds for each in following.asserted - said.asserted - question.topic):
            said.items += following.items
            said.asserted |= following.asserted
            said.guessed |= said.asserted
    return said


def observations(parts: list[str], question: Question) -> Iterator[Statement]:
    """Those of a reply's sentences that say something new of the image."""
    has_declined = False
    for place, part in enumerate(parts):
        if place == 0:  # An opening definition of the question's own subject only leads in to the answer.
            is_skipped = len(parts) > 1 and bool(question.kinds) and is_definition(part) and _opens_with(part, question)
        else:  # What follows a refusal is mostly a lecture.
            is_skipped = is_general(part, question.topic) or (has_declined and not points_at_the_image(part))
        if is_skipped:
            continue
        said = statement(part, question)
        if said.has_denial or not said.asserted <= question.topic:
            yield said
        elif any(phrase.role == DOUBTED for clause in clauses(part) for phrase in clause):
            has_declined = True


def _opens_with(sentence: str, question: Question) -> bool:
    return not question.topic.isdisjoint(clauses(sentence)[0][0].asserted[:1])


def key_terms(said: Statement, question: Question) -> list[Term]:
    """The terms that make up the answer: those of the kind asked for, or else all that the question did not give."""
    new = list(dict.fromkeys(each for item in said.items for each in item if each not in question.topic))
    if question.alternatives:
        wanted = [each for each in new if any(each in choice for choice in question.alternatives)]
    else:
        wanted = [each for each in new if each.kind in question.kinds]
    if "number" in question.kinds:
        return _count(said, wanted)
    terms = wanted or new
    if len(terms) < 2:
        return terms
    if "left" in terms and "right" in terms and not said.guessed:
        terms = list(dict.fromkeys(term("bilateral") if each.kind == "side" else each for each in terms))
    # "The frontal lobe of the brain, on this head CT" is the same answer as "frontal".
    scene = set() if question.asks_for_the_setting else setting(said)
    implied = {broader for each in terms for broader in each.broader}
    left_out = scene | implied | _DETAILS
    return [each for each in terms if each not in left_out and each.kind != "generic"] or terms


def says_none(said: Statement, question: Question) -> bool:
    """Whether the answer is that there is no such thing."""
    if not said.has_denial:
        return False
    new_terms = {each for each in said.asserted - question.topic if each.kind not in IMAGING and each.kind != "region"}
    denies_the_topic = not said.denied or not said.denied.isdisjoint(question.topic.union(*question.alternatives))
    return denies_the_topic and not new_terms


def _count(said: Statement, numbers: list[Term]) -> list[Term]:
    """The first number is the count, and later ones break it down: "2 kidneys, one on each side"."""
    totals = [each for item in said.items if term("total") in item for each in item if each in numbers]
    if totals:
        return totals[:1]
    if numbers:
        return numbers if numbers[0] in said.guessed else numbers[:1]
    if term("bilateral") in said.asserted:
        return [term("2")]
    return []


def setting(said: Statement) -> set[Term]:
    """The terms that tell what kind of image it is, as both words of "chest X-ray" do."""
    terms = {each for each in said.asserted if each.kind in _SETTING_KINDS}
    if terms:
        terms |= {each for each in said.asserted if each.kind in ("region", "generic")}
    return terms


def _fits(said: Statement, question: Question) -> bool:
    """Whether the sentence gives what was asked for, and does not just set the scene."""
    new = said.asserted - question.topic
    if question.alternatives:
        return any(choice & new for choice in question.alternatives)
    if said.has_denial and not new:
        # After "The heart is normal", a later sentence may still name a finding.
        return bool(said.denied & (question.topic - {term("abnormal")})) or not said.denied
    if not question.asks_for_the_setting:
        new -= setting(said)
    return any(each.kind in question.kinds for each in new) if question.kinds else bool(new)


def _is_conclusion(clause: Clause) -> bool:
    return any(cue.CONCLUSION in phrase.tokens for phrase in clause) and any(phrase.asserted for phrase in clause)


def _add_clause(said: Statement, clause: Clause, role: str, question: Question) -> None:
    """Add the clause's phrases of this role to what is `said`, and note its glosses and asides."""
    listed: list[Phrase] = []
    for phrase, following in zip_longest(clause, clause[1:]):
        leads_to_a_landmark = following is not None and following.joiner == cue.LANDMARK
        if phrase.role == role and leads_to_a_landmark and _only_adds_a_relation(phrase, said, question):
            said.glossed.update(phrase.asserted)
        elif phrase.role == role:
            if phrase.joiner not in (cue.COMMA, cue.OR, cue.GLOSS_END):
                listed = []
            listed.append(phrase)
            is_another_guess = cue.MAYBE in phrase.tokens and said.is_tentative
            if phrase.joiner == cue.OR or is_another_guess:
                said.guessed.update(*(each.asserted for each in listed))
                listed = []
            _add_phrase(said, phrase, question)
        elif phrase.role == GLOSS:
            said.glossed.update(phrase.asserted)
        elif phrase.role == ASIDE:
            said.mentioned.update(phrase.asserted, phrase.denied)


def _only_adds_a_relation(phrase: Phrase, said: Statement, question: Question) -> bool:
    """In "in the centre, below the skull", "below" is no second answer."""
    is_answered = not said.asserted <= question.topic
    return is_answered and phrase.joiner == cue.COMMA and [each.kind for each in phrase.asserted] == ["position"]


def _add_phrase(said: Statement, phrase: Phrase, question: Question) -> None:
    said.denied.update(phrase.denied)
    said.has_denial |= phrase.has_denial
    said.is_conclusion |= cue.CONCLUSION in phrase.tokens
    said.is_tentative |= phrase.role == TENTATIVE
    # Asked what is broken, "The ulna is normal" and "The ulna is not broken" set the ulna aside.
    is_normal = "normal" in phrase.asserted and "normal" not in question.topic
    is_normal_a_choice = any("normal" in choice for choice in question.alternatives)
    if is_normal and (question.seeks_a_finding or said.items) and not is_normal_a_choice:
        said.denied.add(term("abnormal"))
        said.has_denial = True
        said.mentioned.update(phrase.asserted)
    elif phrase.denied and phrase.has_verb and set(phrase.denied) <= question.topic - question.denied:
        said.mentioned.update(phrase.asserted)
    elif phrase.asserted:
        said.items.append(phrase.asserted)
        said.asserted.update(phrase.asserted)


def _turn_comparison(said: Statement, question: Question) -> None:
    """Asked which is larger, "A is smaller than B" chooses B."""
    is_turned = any(rivals(each) & said.asserted for each in question.topic - said.asserted if each.kind == "quality")
    others = [choice for choice in question.alternatives if choice <= said.mentioned]
    if is_turned and len(others) == 1:
        said.items, said.asserted = [sorted(others[0])], set(others[0])
