"""What kind of sentence a text is: a yes/no question, an open one, or an LLM's chatter."""

import re
from typing import Literal

from seqa_datasets.paraphrase.forms import AUXILIARIES

_WH = r"(?:what|which|where|whereabouts|how|why|who|when)"
_ASKS_WHETHER = re.compile(
    r"\bwhether\b|\b(?:me|us|say|state|indicate|determine|check|confirm|know|tell|see|report) if\b"
)
_EMBEDS_OPEN = re.compile(rf"\byou (?:please )?(?:tell|say|explain|show|know|recognize|identify)(?: me| us)? {_WH}\b")
_NOT_ASKING = re.compile(
    r"\b(?:from|on|by|given|in) what (?:is|you|we|can)\b[^,]*,|^when [^,]*,"
    r"|\bwhat (?:appears|looks|seems) (?:to be|like)\b"
)
_OPENS_CLOSED = re.compile(rf"(?:any|(?:{AUXILIARIES}|might|may|must|am)(?:n't)?)\b")
_POLITE = re.compile(
    r"(?:can|could|would|will) (?:you|we|one)\b(?! (?:see|appreciate|detect|observe|spot|call|consider))"
)
_DESCRIBES_AS = re.compile(r"(?:would|could|can|do) you describe .* as ")
_OPENS_OPEN = re.compile(
    rf"(?:please )?(?:(?:\w+ )?{_WH}|describe|name|locate|locali[sz]e|list|count|give|identify|state|specify|explain|"
    r"characterize|provide|tell|point)\b"
)
_CHATTER = re.compile(
    r"^\W*(?:sure|certainly|of course|okay|ok|absolutely"
    r"|note|answer|output|version \d|option \d|question \d|q\d*)\s*[!,:.]"
    r"|^\W*here(?: is| are|'s)\b|^\s*(?:\d+[.)]\s|[-*#•`\"\[{])|:\s*$|\*\*|```|\n|\?.*\w.*\?"
    r"|: *\"|\bplease (?:provide|upload|share) (?:the|an?) (?:image|question)|(?<!vs)\. (?:i|this|note|the meaning)\b"
    r"|\b(?:as an ai|language model|i cannot|i can't|i am unable|i'm unable|i'm sorry|i apologi[sz]e|hope th\w+ helps?|"
    r"let me know if you|rephras\w+|paraphras\w+|reword\w+|rewritten|rewrites?|variations|"
    r"would you like me|another way to|i (?:have )?(?:changed|kept|made)|"
    r"(?:original|new|these|following) questions?|"
    r"same meaning|feel free|happy to help|as requested|good question|great question)\b"
)


def is_chatter(text: str) -> bool:
    """Whether the text is talk about the task, list markup, or more than one question."""
    return bool(_CHATTER.search(text.strip().lower()))


def question_form(text: str) -> Literal["closed", "open"] | None:
    """`None` where the words allow both, as in "Can you identify the lesion?" or "Heart size?".

    >>> [question_form(text) for text in ("On this scan, is it big?", "It lies in which lobe?", "Edema?")]
    ['closed', 'open', None]
    """
    text = _NOT_ASKING.sub("", text.lower())
    if _ASKS_WHETHER.search(text):
        return "closed"
    if _EMBEDS_OPEN.search(text):
        return "open"
    for clause in re.split(r"\s*(?:[,:;.—]|\s-)\s*", text.strip()):
        if _DESCRIBES_AS.match(clause):
            return "closed"
        if _POLITE.match(clause):
            return "open" if re.search(r"^(?:can|could) you (?:please )?describe\b", clause) else None
        if _OPENS_CLOSED.match(clause):
            return "closed"
        if _OPENS_OPEN.match(clause):
            return "open"
    return "open" if re.search(rf"\b{_WH}\b", text) else None
