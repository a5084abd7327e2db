"""Whether a reply says yes or no, in so many words or by what it states."""

import re
from functools import lru_cache
from typing import NamedTuple

from seqa_metrics.cache_sizes import CACHED_TEXTS
from seqa_metrics.reading.clauses import ASIDE, DOUBTED, GLOSS, MAIN, Clause, clauses, statements_of
from seqa_metrics.reading.lexicon import Term, opposites, rivals, term, with_broader
from seqa_metrics.reading.questions import ANATOMY, IMAGING, Question
from seqa_metrics.reading.sentences import is_definition, is_general, sentences

YES, NO, BOTH = "yes", "no", "both"

_ADVERB = r"(?:(?:most |very |almost )?(?:likely|probably|definitely|certainly|clearly|absolutely|apparently),? )"
_WORD_ENDS = r"(?= ?(?:$|[,.;:!\n)\"'\u2013\u2014]|- |\()| (?:it|there|this|these|they|the|i|because|as|since|but)\b)"
_WORD = rf"[\"'(]?{_ADVERB}?(?:(?P<yes>yes|yeah|yep|yup)\b|(?P<no>no|nope)(?!-\w){_WORD_ENDS})"
_OPENING_WORD = re.compile(
    rf"(?:(?:well|oh|hmm|based on [^,.\n]{{1,60}}|(?:in|from) th[^,.\n]{{1,40}}), |\W{{0,3}}){_WORD}"
)
_DECLARED_WORD = re.compile(
    r"(?:\banswer(?: to [^.\n]{1,80}?)? (?:is|would be)|\b(?:it is|say|towards?"
    r"|guess|so|therefore|thus|hence|actually|wait|mean"
    rf"|conclusion|correction))[,.:!\u2026 ]{{1,5}}{_WORD}"
)
_LATER_WORD = re.compile(rf"[.!?,\n]\s{{0,4}}{_WORD}")
_BOTH_WORDS = re.compile(
    r"\byes\W{1,4}(?:(?:and|or|but also|maybe)\W{1,3})?no\b(?! [a-z])|\bno\W{1,4}(?:(?:and|or|maybe)\W{1,3})?yes\b"
    r"|\byes\W{1,3}(?:and|or)\W{1,3}no\b|\byes/no\b"
)
_ALONE_YES = re.compile(
    rf"{_ADVERB}?(?:true|correct|affirmative|positive|present|visible|absolutely|definitely|indeed"
    r"|probably|likely|most likely|that(?: is|'s) (?:correct|right|true)|i (?:think|believe) so|it (?:appears|seems) so"
    r"|(?:it|there|they) (?:is|are|does|do|has|was)(?: present| visible)?)\W{0,3}$"
)
_ALONE_NO = re.compile(
    rf"{_ADVERB}?(?:false|incorrect|negative|not(?: really| at all| likely)?|i do(?: not|n't) (?:think|believe) so)"
    r"(?:\W{0,3}$|[,.] )"
)
_FIRST_WORDS = re.compile(r"[,.] ")
_THEN_DECLINES = re.compile(
    r"\W{1,3}i(?: can(?:not|'t)| am (?:unable|not able) to|'m (?:unable|not able) to) "
    r"(?:determine|tell|provide|say|answer|diagnose|interpret|see the image)"
)
_SETTING = ANATOMY | IMAGING | {"generic", "specimen"}


def stated(text: str) -> str | None:
    """Yes or no, where the reply uses the word; `BOTH` if it says both. A last word that corrects the first wins.

    >>> [stated(text) for text in ("Yes, no mass.", "No mass.", "No... wait, yes.", "Yes and no.")]
    ['yes', None, 'yes', 'both']
    """
    text = text.lower().replace("\u2019", "'")
    opening = _OPENING_WORD.match(text)
    rest = text[opening.end() :] if opening else text
    if "yes" in rest or "no" in rest:
        declared = [word for word in _DECLARED_WORD.finditer(text) if not _BOTH_WORDS.match(text, _start(word))]
        if declared:
            return declared[-1].lastgroup
        said = {word.lastgroup for word in _LATER_WORD.finditer(text) if not _BOTH_WORDS.match(text, _start(word))}
        if opening and (_BOTH_WORDS.match(text, _start(opening)) or _is_contradicted(opening, rest)):
            return BOTH
        if not opening and said:
            return said.pop() if len(said) == 1 else BOTH
    if opening:
        return BOTH if _THEN_DECLINES.match(rest) else opening.lastgroup
    if _ALONE_NO.match(text):
        return NO
    return YES if _ALONE_YES.match(text) else None


def implied(text: str, question: Question) -> str | None:
    """Yes or no, from the first sentence that affirms or denies what the question asks.

    >>> from seqa_metrics.reading.questions import read_question
    >>> asked = read_question("Is the heart enlarged?")
    >>> [implied(text, asked) for text in ("Cardiomegaly.", "A normal heart.", "A CT.")]
    ['yes', 'no', None]
    """
    asked = _things_asked(question)
    for place, sentence in enumerate(sentences(text)):
        opens_reply = place == 0
        is_explanation = is_definition(sentence) if opens_reply else is_general(sentence, asked[0].topic)
        if is_explanation:
            continue
        parsed = clauses(sentence)
        parts = [part for clause in parsed for part in statements_of(clause)]
        verdicts = {_verdict(part, each.topic, each.focus, opens_reply) for part in parts for each in asked}
        if verdicts == {None} and len(parts) > len(parsed):  # The question may ask two things at once.
            verdicts = {_verdict(clause, each.topic, each.focus, opens_reply) for clause in parsed for each in asked}
        if YES in verdicts or NO in verdicts:
            is_asked_negatively = any(question.denied & each.focus for each in asked)
            is_affirmed = YES in verdicts
            # A negative question turns the answer round, and so does a reply that swaps the things compared.
            if is_asked_negatively:
                is_affirmed = not is_affirmed
            if _swaps_the_comparison(parts[0], question):
                is_affirmed = not is_affirmed
            return YES if is_affirmed else NO
        if BOTH in verdicts:
            return None
    # Weaker signs count last: "Verdict: no", and the first word of "Correct, as I said".
    return stated(text.rpartition(":")[2].strip()) or stated(_FIRST_WORDS.split(text, 1)[0])


class _ThingAsked(NamedTuple):
    """All the terms of one thing that a question asks, and those among them that are in question."""

    topic: frozenset[Term]
    focus: frozenset[Term]


@lru_cache(maxsize=CACHED_TEXTS)
def _things_asked(question: Question) -> list[_ThingAsked]:
    """Usually there is one. "Is there a mass or a cyst?" asks two things, and yes to either is yes."""
    topics = [question.topic | choice for choice in question.alternatives] or [question.topic]
    return [_ThingAsked(topic, _focus(topic - question.presupposed)) for topic in topics]


def _swaps_the_comparison(clause: Clause, question: Question) -> bool:
    """Asked if A is larger than B, "B is larger than A" says no."""
    if not question.compared_with:
        return False
    subject = question.topic - question.compared_with
    return question.compared_with <= _terms(clause, MAIN) and bool(subject & _terms(clause, ASIDE))


def _focus(topic: frozenset[Term]) -> frozenset[Term]:
    """What is in question. In "Is there a mass in the liver on this CT?", that is only the mass."""
    specific = frozenset(each for each in topic if each.kind != "generic")
    return (specific - _setting(specific)) or specific or topic


def _start(word: re.Match[str]) -> int:
    return word.start(word.lastgroup or 0)


def _is_contradicted(opening: re.Match[str], rest: str) -> bool:
    """Whether the other word follows as a sentence of its own. "Yes, X. No, not Y." answers two things."""
    other = NO if opening.lastgroup == YES else YES
    return bool(re.search(rf"[.!\n]\s{{0,4}}{other}(?:[.!\n]|$)", rest))


def _verdict(clause: Clause, topic: frozenset[Term], focus: frozenset[Term], opens_reply: bool) -> str | None:
    """Whether the clause says that the thing in question holds. It is `BOTH` if it says that this cannot be told."""
    firm = [phrase for phrase in clause if phrase.role in (MAIN, GLOSS)]
    said = {each for phrase in firm for each in phrase.asserted}
    denied = {each for phrase in firm for each in phrase.denied}
    if not said and not denied and opens_reply and any(phrase.has_denial for phrase in firm):
        return NO  # "It is not seen."
    if not focus:
        return None
    if any(_denies(phrase.denied, topic, focus) for phrase in firm):
        is_affirmed_too = any(focus <= with_broader(phrase.asserted) and not phrase.denied for phrase in firm)
        return YES if is_affirmed_too else NO
    asserted = with_broader(said)
    if term("bilateral") in asserted:
        asserted |= {term("left"), term("right")}
    opposed = {each for each in focus - asserted if rivals(each) & asserted}
    missing = focus - asserted - opposed - _terms(clause, ASIDE)
    if opposed and not missing - _setting(missing):  # "Normal", asked if it is abnormal; "MRI", asked if it is a CT.
        return NO
    if not missing and focus & asserted:
        if not (asserted - topic).isdisjoint((term("negative"), "0")):
            return NO
        return None if _is_about_another_organ(said, asserted, topic) else YES
    if missing and all(opposites(each) & denied for each in missing):  # "Not abnormal."
        return YES
    if _is_ruled_out(missing, asserted, denied, topic):
        return NO
    return BOTH if focus <= _terms(clause, DOUBTED) else None


def _terms(clause: Clause, role: str) -> set[Term]:
    return {each for phrase in clause if phrase.role == role for each in (*phrase.asserted, *phrase.denied)}


def _setting(terms: frozenset[Term]) -> set[Term]:
    return {each for each in terms if each.kind in _SETTING}


def _denies(denied: list[Term], topic: frozenset[Term], focus: frozenset[Term]) -> bool:
    """Whether the denied terms are the thing in question, and not its neighbour: another side, another finding."""
    if not focus.intersection(denied) or any(rivals(each) & topic for each in denied if each not in topic):
        return False
    findings = {each for each in denied if each.kind == "finding"}
    return not findings or bool(findings & topic)


def _is_about_another_organ(said: set[Term], asserted: set[Term], topic: frozenset[Term]) -> bool:
    asked = {each for each in topic if each.kind == "organ"}
    return bool(asked) and not asked & asserted and any(each.kind == "organ" for each in said)


def _is_ruled_out(missing: frozenset[Term], asserted: set[Term], denied: set[Term], topic: frozenset[Term]) -> bool:
    """A finding is ruled out by denying a broader one ("no abnormality"), or by calling its organ normal."""
    findings = {each for each in missing if each.kind == "finding"}
    if not findings:
        return False
    organs = {each for each in topic if each.kind in ANATOMY}
    organs_named = {each for each in asserted | denied if each.kind in ANATOMY}
    if with_broader(findings) & denied:
        return not organs or not organs_named or bool(organs & organs_named)
    return term("normal") in asserted and bool(organs & organs_named)
