"""What an open reference answer says, and how much of it a reply must say."""

import re
from functools import lru_cache

from seqa_metrics.cache_sizes import CACHED_TEXTS
from seqa_metrics.reading.clauses import clauses
from seqa_metrics.reading.lexicon import Term, rivals, term, tokens
from seqa_metrics.reading.questions import IMAGING, Question
from seqa_metrics.reading.statements import Statement, statement

_INITIALS = re.compile(r"[A-Z]{3,6}")
_SMALL_WORDS = ("OF", "THE", "AND")
_SLASH = re.compile(r"(?<=[A-Za-z]{4})/(?=[A-Za-z]{4})")


@lru_cache(maxsize=CACHED_TEXTS)
def read_reference(reference: str, asked: Question) -> tuple[Statement, set[Term]]:
    """What the reference says, and the terms of it that a reply must have.

    >>> from seqa_metrics.reading.questions import read_question
    >>> read_reference("Chest X-ray", read_question("What modality is this?"))[1]
    {'xray'}
    """
    wanted = statement(_SLASH.sub(" or ", reference), asked)
    _drop_the_side_of_the_image(wanted)
    if not wanted.asserted and not wanted.has_denial:  # A reference is an answer, even if it is worded as an aside.
        wanted.asserted = {each for clause in clauses(reference) for phrase in clause for each in phrase.asserted}
    required = wanted.asserted
    specific = {each for each in required if each.kind != "generic"}
    if term("lobe") in required:  # The lists read "upper lobe" as a lobe of the lung, which need not be said.
        specific.discard(term("lung"))
    # Each step narrows the terms, unless it would leave none.
    required = specific or required
    required = (required - asked.topic) or required
    if asked.kinds & IMAGING or "number" in asked.kinds:  # Asked for the modality, "X-ray" answers "chest X-ray".
        required = {each for each in required if each.kind in asked.kinds} or required
    return wanted, required


def _drop_the_side_of_the_image(wanted: Statement) -> None:
    """ "Left lung, lower right" gives one side twice: as the patient's, and as it lies in the image."""
    if len(wanted.items) != 2 or wanted.guessed:
        return
    organ, position = wanted.items
    if any(each.kind == "organ" for each in organ) and all(each.kind in ("side", "position") for each in position):
        mirrored = {each for each in position if each.kind == "side" and rivals(each).intersection(organ)}
        wanted.asserted -= mirrored
        wanted.glossed |= mirrored
        wanted.items = [[each for each in (*organ, *position) if each not in mirrored]]


def with_initials_resolved(text: str, reference: str) -> str:
    """The reply in the reference's spelling, where one abbreviates the other in a way that no list has.

    >>> with_initials_resolved("It is a CRVO.", "central retinal vein occlusion")
    'It is a central retinal vein occlusion.'
    """
    pattern = _other_spelling(reference)
    return pattern.sub(lambda _: reference, text) if pattern else text


@lru_cache(maxsize=CACHED_TEXTS)
def _other_spelling(reference: str) -> re.Pattern[str] | None:
    if _INITIALS.fullmatch(reference) and all(getattr(each, "kind", "") == "other" for each in tokens(reference)):
        return re.compile(r"(?i)\b" + r"[ -](?:of |the |and )?".join(rf"{letter}[a-z]{{3,30}}" for letter in reference))
    initials = "".join(word[0] for word in re.findall(r"[A-Z]{2,}", reference.upper()) if word not in _SMALL_WORDS)
    return re.compile(rf"\b{initials}\b") if _INITIALS.fullmatch(initials) and "," not in reference else None
