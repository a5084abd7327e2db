"""What kind of sentence a text is: a yes/no question, an open one, or an LLM's chatter."""

import re
from typing import Literal

_AUXILIARIES = "is|are|was|were|do|does|did|can|could|has|have|will|would|should"
_WH = r"(?:what|which|where|whereabouts|how|why|who|when)"
_ASKS_WHETHER = re.compile(
    r" (?:whether|yes or no|(?:me|us|say|state|indicate|determine|check|confirm|know|tell|see|report|assess) if)\b"
)
_EMBEDS_OPEN = re.compile(
    rf"you (?:please )?(?:tell|say|explain|show|know|recognize|identify)(?: me| us)? "
    rf"(?:(?:in|on|at|to|by|from|with|of|for) )?{_WH}\b"
)
_NOT_ASKING = re.compile(
    r"\b(?:from|on|by|given|in) what (?:is|you|we|can)\b[^,]*,|^when [^,]*,"
    r"|\b(?:see|there|shows?|this) what (?:appears|looks|seems) (?:to be|like)\b"
)
_OPENS_CLOSED = re.compile(rf"(?:any|(?:{_AUXILIARIES}|might|may|must|am)(?:n't)?)\b")
_POLITE = re.compile(
    r"(?:can|could|would|will) (?:you|we|one)\b(?! (?:see|appreciate|detect|observe|spot|call|consider))"
)
_DESCRIBES_AS = re.compile(r"(?:would|could|can|do) you describe .* as ")
_OPENS_OPEN = re.compile(
    rf"(?:please )?(?:(?:\w+ )?{_WH}|describe|name|locate|locali[sz]e|list|count|give|identify|state|specify|explain|"
    r"characterize|provide|tell|point)\b"
)
_CLAUSE_BREAK = re.compile(r"[,:;.\u2014]| -")
_HAS_QUESTION_WORD = re.compile(rf"\b{_WH}\b")

# Each pattern below starts with a fixed character or at the start of the text, which keeps a million searches quick.
_OPENS_AS_CHATTER = re.compile(
    r"\W*(?:sure|certainly|of course|okay|ok|absolutely|note|answer|output|version \d|option \d|question \d|q\d*)"
    r"\s*[!,:.]|\W*here(?: is| are|'s)\b|\d+[.)]\s|[-*#•`\"\[{]"
)
_MARKUP = re.compile(r":\s*$|: *\"|\*\*|```|\n|\?[^?\w]*\w[^?]*\?|\.(?<!vs\.) (?:i|this|note|the meaning)\b")
_TALK_OF_THE_TASK = re.compile(
    r" (?:as an ai|language model|i cannot|i can't|i am unable|i'm unable|i'm sorry|i apologi[sz]e|hope th\w+ helps?|"
    r"let me know if you|rephras\w+|paraphras\w+|reword\w+|rewritten|rewrites?|variations|would you like me|"
    r"another way to|i (?:have )?(?:changed|kept|made)|(?:original|new|these|following) questions?|same meaning|"
    r"please (?:provide|upload|share) (?:the|an?) (?:image|question)|"
    r"feel free|happy to help|as requested|good question|great question)\b"
)
_OPENS_AS_ASSERTION = re.compile(
    r"(?:yes|no),|(?:given th\w+|since|because|now that|knowing)\b"
    r"(?![^,]*\b(?:image|picture|scan|study|shown|seen|here|see|view|far)\b)[^,]*,"
)
_ASSERTS = re.compile(r"\?[^\w?]*\w|, (?:right|correct)\?| (?:answer is\b|obvious|as expected\b)")
_IS_A_SENTENCE = re.compile(rf"\b(?:you|we|i|me|{_AUXILIARIES})\b|\.$")
# What a terse question can ask for by name. "Heart size?" is open, but "Fractured rib?" asks whether there is one.
_ATTRIBUTE = (
    r"location|site|position|positioning|placement|side|laterality|direction|level|distribution|size|dimension|"
    r"diameter|length|width|thickness|shape|form|morphology|colou?r|shade|density|intensity|number|count|total|tally|"
    r"frequency|type|kind|category|name|term|synonym|identity|nature|character|status|diagnos[ie]s|cause|etiology|"
    r"origin|source|reason|function|role|purpose|effect|treatment|therapy|management|prevention|way|means|significance|"
    r"meaning|definition|description|appearance|difference|grade|stage|severity|extent|age|sex|gender|modality|"
    r"technique|method|plane|orientation|projection|sequence|weighting|composition|content"
)
_BEFORE_THE_HEAD = r"(?:(?!(?:of|in|on|at|with|by|for|from|to|near)\b)[\w'-]+,? )*"
_ASKS_BY_NAME = re.compile(
    rf"(?:^|[,:] ){_BEFORE_THE_HEAD}(?:(?:{_ATTRIBUTE})s?|largest|biggest|smallest|leftmost|rightmost|most|main)\b"
    r"|\b(?:or|versus|vs|what)\b"
)


def is_bare_phrase(text: str) -> bool:
    """Whether a text with no question word only names a thing, and so asks whether that is there.

    >>> is_bare_phrase("fractured rib?"), is_bare_phrase("location of the fracture?")
    (True, False)
    """
    return not _IS_A_SENTENCE.search(text) and not _ASKS_BY_NAME.search(text)


def is_chatter(text: str) -> bool:
    """Whether the text is talk about the task, list markup, or more than one question."""
    text = text.strip().lower()
    return bool(_OPENS_AS_CHATTER.match(text) or _MARKUP.search(text) or _TALK_OF_THE_TASK.search(f" {text}"))


def is_assertion(text: str) -> bool:
    """Whether a text in lower case states or presumes an answer, as "There is a mass, right?" does."""
    return bool(_OPENS_AS_ASSERTION.match(text) or _ASSERTS.search(f" {text}"))


def question_form(text: str) -> Literal["closed", "open"] | None:
    """`None` where the words allow both, as in "Can you identify the lesion?" or "Heart size?".

    >>> [question_form(text) for text in ("On this scan, is it big?", "It lies in which lobe?", "Edema?")]
    ['closed', 'open', None]
    """
    text = text.lower()
    if " what " in text or text.startswith("when"):
        text = _NOT_ASKING.sub("", text)
    if _ASKS_WHETHER.search(f" {text}"):
        return "closed"
    if _EMBEDS_OPEN.search(text):
        return "open"
    for clause in map(str.strip, _CLAUSE_BREAK.split(text)):
        if _DESCRIBES_AS.match(clause):
            return "closed"
        if _POLITE.match(clause):
            return "open" if re.search(r"^(?:can|could) you (?:please )?describe\b", clause) else None
        if _OPENS_CLOSED.match(clause):
            return "closed"
        if _OPENS_OPEN.match(clause):
            return "open"
    return "open" if _HAS_QUESTION_WORD.search(text) else None
