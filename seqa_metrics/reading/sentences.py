"""Splits a reply into sentences, and tells those about the image from general explanations."""

import re

from seqa_metrics.reading.lexicon import Term, tokens

MAX_SENTENCES = 60
"""Of a longer reply, half as many are read from each end."""
MAX_SENTENCE_CHARACTERS = 2000

_SENTENCE_END = re.compile(r"\s(?<=[.!?]\s)(?<!e\.g\.\s)(?<!i\.e\.\s)(?<!vs\.\s)(?<!\b[A-Z]\.\s)\s*|\n")
_LIST_ITEM = re.compile(r"\n[ \t\n]{0,8}(?:[-*+\u2022]|\d\d?[.)])[ \t]+")
_LEAD_IN = re.compile(r":[ \t]{0,8}\n\s*")
_NOT_IN_A_NAME = r"(?:the|this|these|there|it|that|here|its|what|yes|no|i|also|\w+ed|\w+ly)\b"
_DEFINES = re.compile(
    rf"(?i)(?:(?!{_NOT_IN_A_NAME})[\w'-]{{1,30}} ){{1,4}}"
    r"(?:is an?|refers? to|occurs? when) (?!(?:\w+ )?(?:possibility|finding|feature))"
)
_STATES_A_RULE = re.compile(
    r"(?i)\b(?:typically|usually|generally|in general|often|sometimes|can (?:also|cause|occur))\b"
)
_POINTS_AT_THE_IMAGE = re.compile(
    r"(?i)\b(?:image|picture|here|this case|patient|appears?|seen|visible|present|noted|shown|observed|likely)\b"
)
_SUBJECT = re.compile(
    r"(?i)(?!th(?:is|ese|ere)\b|it\b)([^,]{1,80}?) (?:is|are|uses?|can|consists?|contains?|refers?)\b"
)


def sentences(text: str) -> list[str]:
    """A reply's sentences, without its questions. A list with bullets counts as one sentence.

    >>> sentences("Is it big? It is 1.5 cm. It shows:\\n- a cyst\\n- a scar")
    ['It is 1.5 cm.', 'It shows, a cyst, a scar']
    """
    if "\n" in text:
        text = _LEAD_IN.sub(": ", _LIST_ITEM.sub(", ", text)).replace(":,", ",")
    found = [part[:MAX_SENTENCE_CHARACTERS] for part in _SENTENCE_END.split(text) if part and not part.endswith("?")]
    if len(found) > 2 and all(part.count(" ") < 2 for part in found):  # "Cyst. Scar. Stone." is a list too.
        return [", ".join(found)[:MAX_SENTENCE_CHARACTERS]]
    if len(found) > MAX_SENTENCES:
        return found[: MAX_SENTENCES // 2] + found[-MAX_SENTENCES // 2 :]
    return found


def is_definition(sentence: str) -> bool:
    """Whether a sentence says what a word means.

    >>> is_definition("A cyst is a sac of fluid."), is_definition("The lesion is a cyst.")
    (True, False)
    """
    return bool(_DEFINES.match(sentence))


def points_at_the_image(sentence: str) -> bool:
    """Whether a sentence has a word such as "here" or "is seen"."""
    return bool(_POINTS_AT_THE_IMAGE.search(sentence))


def is_general(sentence: str, topic: frozenset[Term]) -> bool:
    """Whether a sentence explains something that the reply brought up, and so does not describe the image.

    >>> is_general("CT scanners use X-rays.", frozenset()), is_general("A cyst is also seen.", frozenset())
    (True, False)
    """
    if _STATES_A_RULE.search(sentence) or is_definition(sentence):
        return True
    if points_at_the_image(sentence):
        return False
    subject = _SUBJECT.match(sentence)
    return subject is not None and any(isinstance(each, Term) and each not in topic for each in tokens(subject[1]))
