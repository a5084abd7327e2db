"""Multiple choice: the options that a question lists, and the letters that a reply names."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from string import ascii_uppercase

from seqa_metrics.cache_sizes import CACHED_TEXTS

MAY_LIST_OPTIONS = r"(?s)\b[Aa]\s?[.):\]].*\b[Bb]\s?[.):\]]"
"""A question that does not match this lists no options. Polars and `re` both read the pattern."""

_OPTION_MARK = re.compile(r"(?:(?<=[\s,;:?'\"\[{])|^)[(\[]?([A-Za-z])(?:[)\]]|\s?:|\.(?![a-z]\.))[.:]?")
_INSTRUCTION = re.compile(r"\n|(?<=[\s.])(?:Answer|Please|Reply|Respond|Select|Choose|Output|Think)\b")
_LETTER = r"[(\[]?(?P<letter>[A-Z])[)\]]?(?![\w+'\u2019]|-\w)"
_ONLY_A_LETTER = re.compile(r"(?i)\W{0,3}(?:(?:option|choice|letter) )?\(?([a-z])[\s.):\]\"']{0,4}")
_OPENING_LETTER = re.compile(
    r"[\"']?(?:[(\[]([A-Za-z])[)\]]|([A-Za-z])\)"
    r"|([A-Z])(?:[.:,](?![a-z]\.)|[ \t]*\n| - | \(|(?<![AI]) (?!cells?\b|lines?\b|mode\b)))"
)
_DECLARED_LETTER = re.compile(
    r"(?i:\b(?:answer|option|choice|diagnosis|letter)(?: here| to (?:this|the|your) question)?"
    r"(?: is| would be| should be| must be|:)(?: (?:most )?(?:likely|probably|therefore|clearly))?"
    r"|\b(?:choose|select|pick|go with|say|it is|it's|it must be|therefore,?|thus,?|hence,?|so,?))"
    rf"[\s:\"']{{1,6}}(?i:(?:option|choice) )?{_LETTER}"
    r"|(?i:(?:answer|option|choice) is:? )\(?(?P<small>[a-z])\)?\.?$"
)
_PRAISED_LETTER = re.compile(
    rf"(?<![\w-]){_LETTER} (?:is|seems|looks|would be) (?:the )?(?:correct|right|best|answer|most \w+)"
)
_MENTIONED_LETTER = re.compile(r"(?i:option|choice) \(?([A-Z])\b|\(([A-Z])\)|(?<=[\s:])([A-Z])(?:\)|[.:] (?=\w)|\.?$)")
_MORE_LETTERS = re.compile(
    r"[.)]?(?:,? (?:or|and)(?: maybe| possibly)? |\s?[,/&]\s?|\n(?=[A-Z]\.?(?:\n|$)))(?:[Oo]ption )?\(?([A-Z])\b(?!-)"
)
_REJECTED_BEFORE = re.compile(r"(?i)(?:\bnot|n't|\bthan|\bunlike|\binstead of|\brules? out|\bexcludes?) \(?$")
_REJECTION_CHARACTERS = 20
"""How far before a letter such words are looked for."""
_REJECTED_AFTER = re.compile(r"(?i)[^.\n]{0,60}?\b(?:is|are) (?:not|incorrect|wrong|unlikely|less)\b")
_USUAL_LETTERS = "ABCDEF"
_MAY_NAME_A_LETTER = re.compile(r"[A-F](?<!\w.)\b(?<!A(?= (?!because|since|or |is )\w))")
_SPECIES = re.compile(r"[A-F]\. (?:coli|diff|albicans|fumigatus|histolytica|cereus|neoformans|faecalis)")
_WORD_FOLLOWS = re.compile(r" (?!because|since|as\b|is\b|or\b|and\b|which|given|due|based)[a-z]")


@lru_cache(maxsize=CACHED_TEXTS)
def split_options(question: str) -> tuple[str, tuple[str, ...]]:
    """A question's stem, and the options that it lists by letter.

    >>> split_options("Which bone? (A) ulna (B) radius")
    ('Which bone?', ('ulna', 'radius'))
    """
    marks = _option_marks(question)
    if len(marks) < 2:
        return question, ()
    texts = [question[mark.end() : after.start()] for mark, after in pairwise(marks)]
    texts.append(_INSTRUCTION.split(question[marks[-1].end() :].strip())[0])
    options = tuple(text.strip(" \t\r\n,;.?'\"[]{}").removesuffix(" or").rstrip(",") for text in texts)
    if not all(options):
        return question, ()
    return question[: marks[0].start()].strip(), options


def with_listed_options(question: str, options: Sequence[str]) -> str:
    """A question that lists options, with these in their places. Its letters and layout stay as they are.

    >>> with_listed_options("Which bone? (A) ulna, (B) radius.", ["radius", "ulna"])
    'Which bone? (A) radius, (B) ulna.'
    """
    _, old_options = split_options(question)
    parts, position = [], 0
    for mark, old, new in zip(_option_marks(question), old_options, options, strict=True):
        start = question.index(old, mark.end())
        parts += [question[position:start], new]
        position = start + len(old)
    return "".join([*parts, question[position:]])


def _option_marks(question: str) -> list[re.Match[str]]:
    """The marks, such as "(A)" and "(B)", whose letters follow each other from A."""
    marks: list[re.Match[str]] = []
    for mark in _OPTION_MARK.finditer(question):
        letter = mark[1]
        if letter in "Aa" and len(marks) < 2:
            marks = [mark]
        elif marks and ord(letter) == ord(marks[-1][1]) + 1:
            marks.append(mark)
    return marks


def lone_letter(text: str) -> str | None:
    """The letter that a reply gives as its answer where the options are not known.

    >>> lone_letter("B. radius"), lone_letter("The answer is (C)."), lone_letter("E. coli")
    ('B', 'C', None)
    """
    may_name_one = len(text) <= len("(b).") or _MAY_NAME_A_LETTER.search(text)
    if not may_name_one or _SPECIES.match(text):
        return None
    letters = _chosen_letters(text, _USUAL_LETTERS, are_options_known=False)
    return letters.pop() if len(letters) == 1 else None


def named_letters(text: str, count: int) -> set[int]:
    """The places of the options that a reply chooses by letter, among `count` options.

    >>> named_letters("A is tempting, but the answer is (C).", 4), named_letters("A fracture.", 4)
    ({2}, set())
    """
    letters = _chosen_letters(text, ascii_uppercase[:count])
    return {ascii_uppercase.index(letter) for letter in letters}


def _chosen_letters(text: str, valid: str, are_options_known: bool = True) -> set[str]:
    """A stated answer outranks the opening letter, and that outranks letters met on the way."""
    alone = _ONLY_A_LETTER.fullmatch(text)
    if alone:
        return {alone[1].upper()} & set(valid)
    if declared := _declared_letters(text, valid):
        return declared
    if text[:1] in valid and _MORE_LETTERS.match(text, 1):
        return _with_further_letters(text[0], text, 1, valid)
    # Reasoning may go through all the options, and then give its choice on a line of its own.
    *earlier, last_line = text.splitlines() or [""]
    closing = _OPENING_LETTER.match(last_line)
    if closing and earlier and not _OPENING_LETTER.match(earlier[-1]) and _stands_apart(closing, earlier):
        return {_letter_of(closing)} & set(valid)
    mentioned = {
        _letter_of(match) for match in _MENTIONED_LETTER.finditer(text) if not _is_rejected(text, match)
    } & set(valid)
    opening = _OPENING_LETTER.match(text)
    letter = _letter_of(opening) if opening else ""
    if letter and letter in valid:
        is_a_list = len(mentioned | {letter}) == len(valid) or re.match(r"[^.\n]{0,80} or \(?[A-Z][.)]", text[2:])
        return mentioned | {letter} if is_a_list else {letter}
    return mentioned if are_options_known else set()


def _declared_letters(text: str, valid: str) -> set[str]:
    """The letters of the last "The answer is B", or else of the last "B is correct"."""
    for pattern in (_DECLARED_LETTER, _PRAISED_LETTER):
        for match in reversed(list(pattern.finditer(text))):
            letter = (match["letter"] or match["small"]).upper()
            # In "The answer is A fracture", the A is an article.
            may_be_a_word = pattern is _DECLARED_LETTER and letter in "AI" and match[0].endswith(letter)
            is_a_word = may_be_a_word and _WORD_FOLLOWS.match(text, match.end())
            if letter in valid and not is_a_word:
                return _with_further_letters(letter, text, match.end(), valid)
    return set()


def _letter_of(match: re.Match[str]) -> str:
    return match[match.lastindex or 0].upper()


def _stands_apart(closing: re.Match[str], earlier: list[str]) -> bool:
    """Whether the last line's letter does more than go on with a list of the options."""
    letters = [_letter_of(match) for match in map(_OPENING_LETTER.match, earlier) if match]
    return not letters or ord(_letter_of(closing)) != ord(letters[-1]) + 1


def _with_further_letters(letter: str, text: str, position: int, valid: str) -> set[str]:
    """The letter and those listed with it, as in "A or B"."""
    letters = {letter}
    while (more := _MORE_LETTERS.match(text, position)) and more[1] in valid:
        letters.add(more[1])
        position = more.end()
    return letters


def _is_rejected(text: str, mention: re.Match[str]) -> bool:
    before = text[max(0, mention.start() - _REJECTION_CHARACTERS) : mention.start()]
    return bool(_REJECTED_BEFORE.search(before) or _REJECTED_AFTER.match(text, mention.end()))
