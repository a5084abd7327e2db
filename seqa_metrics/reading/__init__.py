"""Reads a reply, without the reference: what does it commit to?"""

from typing import NamedTuple

from seqa_metrics.lenient import states_answer
from seqa_metrics.normalization import normalize_answer
from seqa_metrics.reading.options import named_letters, option_with_text, split_options


class Reading(NamedTuple):
    answer: str
    """Yes, no, an option's text or a phrase. It is empty if the reply commits to nothing."""
    is_option: bool = False


def read(text: str, question: str = "", options: tuple[str, ...] = ()) -> Reading:
    """What an unwrapped reply commits to."""
    stem, listed = split_options(question)
    options = options or listed
    if options:
        place = option_with_text(text, options)
        places = {place} if place is not None else named_letters(text, len(options))
        places = places or {place for place, option in enumerate(options) if states_answer(text, option, stem)}
        return Reading(options[places.pop()], True) if len(places) == 1 else Reading("")
    for word in ("yes", "no"):
        if states_answer(text, word, question):
            return Reading(word)
    return Reading(normalize_answer(text))
