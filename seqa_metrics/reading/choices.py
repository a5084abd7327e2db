"""Which option a reply names: by its letter, its place, its text, or in other words."""

import re
from collections.abc import Sequence
from functools import lru_cache

from seqa_metrics.cache_sizes import CACHED_TEXTS
from seqa_metrics.normalization import normalize_answer
from seqa_metrics.reading import yes_no
from seqa_metrics.reading.lexicon import Term, with_broader
from seqa_metrics.reading.options import named_letters
from seqa_metrics.reading.questions import Question
from seqa_metrics.reading.sentences import sentences
from seqa_metrics.reading.statements import Statement, statement

_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_ONLY_A_DIGIT = re.compile(r"[1-9][.)]?")
_DIGIT = re.compile(r"\d")
_BY_PLACE = re.compile(rf"(?i)\b({'|'.join(_ORDINALS)}|last) (?:option|choice)\b|\b(?:option|choice) #?([1-9])\b")


def named_option(text: str, options: tuple[str, ...], question: Question) -> int | None:
    """The place of the one option that the reply chooses, or `None` if it chooses none or several.

    >>> from seqa_metrics.reading.questions import read_question
    >>> replies = ("B) MRI", "The second option.", "It is magnetic resonance, not CT.", "A or B")
    >>> [named_option(text, ("CT", "MRI"), read_question("Which scan?")) for text in replies]
    [1, 1, 1, None]
    """
    place = option_with_text(text, options)
    if place is not None:
        return place
    places = (
        named_letters(text, len(options))
        or _by_place(text, options)
        or _by_yes_or_no(text, options, question)
        or _by_terms(text, options, question)
        or _by_terms(text, [option.partition(",")[0] for option in options], question)
    )
    return places.pop() if len(places) == 1 else None


def option_with_text(text: str, options: tuple[str, ...]) -> int | None:
    """The place of the option that is this very text."""
    if text in options:
        return options.index(text)
    normalized, wanted = _normalized(options), normalize_answer(text)
    return normalized.index(wanted) if wanted in normalized else None


@lru_cache(maxsize=CACHED_TEXTS)
def _normalized(options: tuple[str, ...]) -> list[str]:
    return [normalize_answer(option) for option in options]


def _by_place(text: str, options: tuple[str, ...]) -> set[int]:
    """The options that a reply names by number, as "2" and "the second option" do."""
    count, places = len(options), set()
    if _ONLY_A_DIGIT.fullmatch(text) and not any(map(_DIGIT.search, _normalized(options))):
        places.add(int(text[0]) - 1)
    for ordinal, number in _BY_PLACE.findall(text):
        if number:
            places.add(int(number) - 1)
        else:
            places.add(count - 1 if ordinal.lower() == "last" else _ORDINALS.index(ordinal.lower()))
    return {place for place in places if place < count}


def _by_yes_or_no(text: str, options: tuple[str, ...], question: Question) -> set[int]:
    """For options such as "Yes" and "No, it is normal"."""
    words = [yes_no.stated(option) for option in options]
    if not any(words):
        return set()
    said = yes_no.stated(text) or (yes_no.implied(text, question) if question.is_polar else None)
    places = {place for place, word in enumerate(words) if said and word == said}
    return places if len(places) == 1 else set()


def _by_terms(text: str, options: Sequence[str], question: Question) -> set[int]:
    """The options that the conclusion states, or else the first sentence that states any."""
    option_statements = [statement(option, question) for option in options]
    statements = [statement(sentence, question) for sentence in sentences(text)]
    conclusions_last_first = [said for said in reversed(statements) if said.is_conclusion]
    for said in conclusions_last_first + statements:
        stated = {
            place: _terms(option) for place, option in enumerate(option_statements) if _states(said, option, question)
        }
        # "Left lung" states "lung" too, and the fuller option is meant.
        fullest = {place for place, terms in stated.items() if not any(terms < other for other in stated.values())}
        if fullest:
            return fullest
    return set()


def _terms(option: Statement) -> set[Term]:
    return with_broader(option.asserted) | option.denied | option.mentioned


def _states(said: Statement, option: Statement, question: Question) -> bool:
    wanted = {each for each in option.asserted if each.kind != "generic"} or option.asserted
    if not wanted and not option.denied:
        return option.has_denial and said.has_denial and said.asserted <= question.topic
    return (
        wanted <= with_broader(said.asserted | said.glossed)
        and option.denied <= said.denied
        and option.mentioned <= said.mentioned | said.asserted
    )
