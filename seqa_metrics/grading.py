"""Grades one reply: it is read without the reference, and then compared with it."""

from functools import lru_cache
from typing import NamedTuple

from seqa_metrics.cache_sizes import CACHED_TEXTS
from seqa_metrics.lenient import states_answer
from seqa_metrics.normalization import normalize_answer
from seqa_metrics.reading import Reading, read
from seqa_metrics.reading.choices import option_with_text
from seqa_metrics.reading.options import lone_letter, named_letters, split_options
from seqa_metrics.recall import token_recall

YES_OR_NO = ("yes", "no")
TRUTH_VALUES = {"true": "yes", "false": "no"}


class Grade(NamedTuple):
    """How one reply was graded.

    Args:
        credit: From 0 to 1.
        reading: What the reply commits to, as a person would read it. It is empty if that is nothing.
        vote: The same in the form in which two replies are compared. They agree if their votes are equal.
        truth: The vote of a right reply.
    """

    credit: float
    reading: str
    vote: str
    truth: str


def grade_case(
    scorer: str, text: str, reference: str, question: str, options: list[str], other_answers: list[str], kind: str
) -> Grade:
    """Grade one unwrapped reply. `scorer` is resolved, and `kind` is the row's answer type.

    >>> grade_case("lenient", "It is not the ulna.", "A", "Which bone? A. ulna B. radius", [], [], "closed")
    Grade(credit=0.0, reading='', vote='', truth='ulna')
    """
    reading = read(text, question, options)
    accepted = [reference, *other_answers]
    choices = tuple(options) or split_options(question)[1]
    if choices:
        right_option = _right_option(reference, choices)
        if right_option is not None:
            accepted_options = [_right_option(answer, choices) for answer in accepted]
            is_right = reading.form == "option" and reading.vote in accepted_options
            return Grade(float(is_right), reading.answer, reading.vote, right_option)
        right_places = named_letters(reference, len(choices))
        if len(right_places) > 1:
            return _grade_selection(text, right_places, choices)
        if reference:  # What looked like options does not hold the reference, so it was no list of options.
            reading = read(text, split_options(question)[0])
    truth = _normalized(reference)
    credit = max(_credit(scorer, text, reading, answer, question, kind) for answer in accepted)
    # Two right answers to an open question agree, however they are worded.
    is_right_phrase = credit == 1 and truth not in YES_OR_NO
    if is_right_phrase and reading.form in ("nothing", "yes/no"):
        return Grade(credit, truth, truth, truth)
    return Grade(credit, reading.answer, truth if is_right_phrase else reading.vote, truth)


def _grade_selection(text: str, right: set[int], options: tuple[str, ...]) -> Grade:
    """For "select all that apply": the reply must name all the right letters, and no other."""
    first_sentence = text.partition(". ")[0]
    chosen = set() if " or " in first_sentence else named_letters(text, len(options))
    reading, truth = (", ".join(sorted(options[place] for place in places)) for places in (chosen, right))
    return Grade(float(chosen == right), reading, normalize_answer(reading), normalize_answer(truth))


@lru_cache(maxsize=CACHED_TEXTS)
def _normalized(answer: str) -> str:
    normalized = normalize_answer(answer)
    return TRUTH_VALUES.get(normalized, normalized)


def right_place(reference: str, options: tuple[str, ...]) -> int | None:
    """The place of the one option that a reference gives, by its text or by its letter.

    >>> [right_place(reference, ("ulna", "radius")) for reference in ("Radius", "A", "A, B")]
    [1, 0, None]
    """
    place = option_with_text(reference, options)
    if place is not None:
        return place
    places = named_letters(reference, len(options))
    return places.pop() if len(places) == 1 else None


@lru_cache(maxsize=CACHED_TEXTS)
def _right_option(reference: str, options: tuple[str, ...]) -> str | None:
    """The normalised text of the option that a reference gives."""
    place = right_place(reference, options)
    return None if place is None else normalize_answer(options[place])


def _credit(scorer: str, text: str, reading: Reading, reference: str, question: str, kind: str) -> float:
    """A reply's credit against one accepted answer, where the question has no options."""
    truth = _normalized(reference)
    if not text or not truth:
        return 0.0
    if _could_be_equal(text, reference) and _normalized(text) == truth:
        return 1.0
    if letter := _reference_letter(reference):
        return float(reading.form == "letter" and reading.answer == letter)
    if scorer == "exact":
        return 0.0
    if truth in YES_OR_NO:
        return float(reading.vote == truth)
    if scorer == "recall" and kind != "closed":
        return token_recall(text, reference)
    return float(states_answer(text, reading, reference, question))


@lru_cache(maxsize=CACHED_TEXTS)
def _reference_letter(reference: str) -> str | None:
    """The letter, if the reference is nothing else."""
    return lone_letter(reference) if len(_normalized(reference)) == 1 else None


def _could_be_equal(text: str, reference: str) -> bool:
    """Normalising drops articles and little else, so a far longer reply is not worth normalising."""
    return len(text.split()) <= 2 * len(reference.split()) + 2
