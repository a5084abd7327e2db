"""The `lenient` scorer: whether what a reply commits to is the reference, in whatever words.

Throughout, `said` is what the reply states, `wanted` is what the reference states, `required` holds those of the
reference's terms that a reply must have, and `asked` is the question.
"""

from itertools import islice

from seqa_metrics.reading import Reading
from seqa_metrics.reading.lexicon import Term, rivals, term, with_broader
from seqa_metrics.reading.options import split_options
from seqa_metrics.reading.questions import Question, read_question
from seqa_metrics.reading.sentences import sentences
from seqa_metrics.reading.statements import (
    Statement,
    answering_statement,
    key_terms,
    observations,
    says_none,
    setting,
)
from seqa_metrics.reading.words import words
from seqa_metrics.references import read_reference, with_initials_resolved

MAX_EXTRA_ITEMS = 1
"""A reply that lists more things than this beside the reference is a list of guesses."""
MAX_EXTRA_FINDINGS = 3
"""So is one that names more other findings than this, even with nothing between them."""
MAX_SENTENCES = 3
"""How far into a reply the answer is looked for, unless the reply ends in a conclusion."""
_MEASURES = ("number", "size", "ordinal")


def states_answer(text: str, reading: Reading, reference: str, question: str = "") -> bool:
    """Whether a reply commits to an open answer: it asserts all of it, and offers nothing against it.

    >>> from seqa_metrics.reading import read
    >>> text = "This is an MR image, not a CT."
    >>> states_answer(text, read(text), "MRI"), states_answer(text, read(text), "CT")
    (True, False)
    """
    spelled_alike = with_initials_resolved(text, reference)
    if spelled_alike != text:
        text, reading = spelled_alike, reading._replace(statement=None)
    asked = read_question(split_options(question)[0])
    said = reading.statement or answering_statement(text, asked)
    wanted, required = read_reference(reference, asked)
    if (says_none(wanted, asked) and not asked.alternatives) or wanted.asserted == {"0"}:
        return says_none(said, asked) or reading.vote in ("0", "no")
    if not required and not wanted.denied and not wanted.mentioned:
        # The reference is a word such as "size", which the lists pass over.
        return bool(words(reference)) and set(words(reference)) <= set(words(text)) and not said.has_denial
    if "number" in asked.kinds and all(each.kind == "number" for each in required):
        return set(key_terms(said, asked)) == required
    if term("negative") in required and said.denied and said.denied == required - {term("negative")}:
        return True  # "Negative for HER2"
    if not _covers(said, wanted, required, asked):
        later = _later_statement(text, said, wanted, required, asked)
        if later is None:
            return False
        said = later
    return not _has_rival(said, wanted, required, asked) and not _is_guessing(said, wanted, required, asked)


def _later_statement(
    text: str, said: Statement, wanted: Statement, required: set[Term], asked: Question
) -> Statement | None:
    """A reply may take a few sentences to get to the reference, so long as it gives no other answer on the way."""
    parts = sentences(text)
    if len(parts) < 2 or _answers_otherwise(said, wanted, required, asked):
        return None
    for candidate in islice(observations(parts, asked), MAX_SENTENCES):
        if _covers(candidate, wanted, required, asked):
            return candidate
        if _answers_otherwise(candidate, wanted, required, asked):
            return None
    return None


def _answers_otherwise(said: Statement, wanted: Statement, required: set[Term], asked: Question) -> bool:
    """Whether a sentence without the reference gives something else of its kind."""
    kinds = {each.kind for each in required} | asked.kinds
    others = set(key_terms(said, asked)) - with_broader(wanted.asserted) - setting(said)
    return (
        says_none(said, asked)
        or any(each.kind in kinds for each in others)
        or _has_rival(said, wanted, required, asked)
    )


def _keeps_the_sides(said: Statement, wanted: Statement) -> bool:
    """Whether no side has moved to another organ, as in "left atrium, right ventricle" with the sides swapped."""
    if len(wanted.items) < 2:
        return True
    for item in wanted.items:
        sides = {each for each in item if each.kind == "side"}
        named = set(item) - sides
        phrases = [set(phrase) for phrase in said.items if named and named <= set(phrase)]
        if phrases and all(any(rivals(side) & phrase for side in sides - phrase) for phrase in phrases):
            return False
    return True


def _covers(said: Statement, wanted: Statement, required: set[Term], asked: Question) -> bool:
    """Whether a sentence asserts and denies all that the reference does."""
    stated = with_broader(said.asserted | said.glossed)
    if {term("left"), term("right")} <= stated:
        stated.add(term("bilateral"))
    if term("abnormal") in said.denied and says_none(said, asked):
        stated.add(term("normal"))
    if _only_needs_a_side(said, required, asked):
        required = {each for each in required if each.kind == "side"}
    if wanted.guessed:  # A reference of "A or B" accepts either.
        return any(set(item) <= stated for item in wanted.items)
    landmarks = {each for each in wanted.mentioned if each.kind != "generic"} - asked.topic
    return (
        required <= stated
        and _keeps_the_sides(said, wanted)
        and wanted.denied <= said.denied
        and landmarks <= stated | with_broader(said.mentioned)
    )


def _only_needs_a_side(said: Statement, required: set[Term], asked: Question) -> bool:
    """Asked where the pleural effusion is, "on the right" answers "right lung"."""
    if len(required) != 2 or {each.kind for each in required} != {"side", "organ"}:
        return False
    names_an_organ = any(each.kind == "organ" for each in said.asserted - asked.topic)
    return not names_an_organ and asked.seeks_a_finding and any(each.kind == "organ" for each in asked.topic)


def _has_rival(said: Statement, wanted: Statement, required: set[Term], asked: Question) -> bool:
    """Whether the reply also asserts something that cannot be true together with the reference."""
    if wanted.asserted & (said.denied - said.asserted):
        return True
    accepted = with_broader(wanted.asserted | wanted.glossed | wanted.mentioned)
    others = _terms_about(required, said) - accepted - asked.topic
    if term("bilateral") in required and {term("left"), term("right")} <= others:
        others -= {term("left"), term("right")}
    if any(rivals(each) & others for each in wanted.asserted):
        return True
    if any(choice <= others for choice in asked.alternatives):
        return True
    # A measurement excludes any other. So does a thing of the same kind, if just one is asked for or the reference
    # only echoes the question.
    is_exclusive = asked.wants_one or required <= asked.topic
    kinds = {each.kind for each in required if each.kind in _MEASURES or (is_exclusive and each.kind == "organ")}
    return any(each.kind in kinds and not _are_related(each, required) for each in others)


def _terms_about(required: set[Term], said: Statement) -> set[Term]:
    """The asserted terms, less the phrases about something else: HER2's sign in "ER+ and HER2-" is no rival of ER's."""
    if len(required) < 2 or len(said.items) < 2 or not any(required <= set(item) for item in said.items):
        return said.asserted
    opposed = frozenset().union(*map(rivals, required))
    return {each for item in said.items if required.intersection(item) or opposed.issuperset(item) for each in item}


def _are_related(one: Term, others: set[Term]) -> bool:
    return not others.isdisjoint(one.broader)


def _is_guessing(said: Statement, wanted: Statement, required: set[Term], asked: Question) -> bool:
    """Whether the reference is only one side of an "or", or one entry in a list of others."""
    if len(said.asserted) <= len(required):
        return False
    accepted = with_broader(wanted.asserted) | asked.topic
    if sum(each.kind == "finding" for each in said.asserted - accepted) > MAX_EXTRA_FINDINGS:
        return True
    kinds = {each.kind for each in required}
    extra = [item for item in said.items if required.isdisjoint(with_broader(item)) and not accepted.issuperset(item)]
    if not wanted.guessed and required & said.guessed and any(said.guessed.issuperset(item) for item in extra):
        return True
    competing = [item for item in extra if any(each.kind in kinds for each in item)]
    return len(competing) > MAX_EXTRA_ITEMS + len(wanted.items) - 1
