"""Splits text into words, each in one spelling, with every measurement as one word."""

import re
from decimal import Decimal
from functools import lru_cache
from itertools import chain

import Stemmer

from seqa_metrics.cache_sizes import CACHED_WORDS
from seqa_metrics.normalization import NUMBER_WORDS, numbers_in_digits

_NUMBER = r"(?:\d{1,9}(?:,\d{3})?(?:\.\d{1,9})?|\.\d{1,9})"
_UNIT = r"(?:[cmu\u00b5\u03bc]m|(?:centi|milli|micro)met(?:er|re)s?|microns?|ml|cc|l|(?:milli)?lit(?:er|re)s?)\b"
_UNITS = (
    (re.compile("ml|cc|millil"), "ml", Decimal(1)),
    (re.compile("l"), "ml", Decimal(1000)),
    (re.compile("c"), "mm", Decimal(10)),
    (re.compile("mm|milli"), "mm", Decimal(1)),
    (re.compile("."), "mm", Decimal("0.001")),
)
"""How a unit starts, the unit that it is converted to, and the factor."""
_SCALES = "grade|stage|type|class|group|segment|phase|vitamin|hepatitis|influenza|cn|rads"
_TOKEN = re.compile(
    rf"(?!{_SCALES}|between)[a-z]+(?= )|"  # Most words are plain, and this finds them sooner.
    rf"(?:{_SCALES}) (?:[ivx]{{1,4}}[abc]?|[a-e])\b"  # grade II, vitamin A
    r"|(?:hyper|hypo|iso|intra|extra)-[a-z]+"
    r"|[ctl]\d\d?[-/][ctls]?\d\d?\b"  # L4/5
    r"|\d ?\+ ?\d\b"  # Gleason 3+4
    rf"|between {_NUMBER} and {_NUMBER}(?: ?{_UNIT})?"
    r"|[^\W\d_][^\W_]*(?:['\u2019][a-z]{1,2}\b|(?<=\d)\*|-free\b|-(?![\w-]))?"  # isn't, T2*, HER2-
    rf"|(?:(?<![\w.])-)?{_NUMBER}(?: ?{_UNIT})?(?: ?(?:x|\u00d7|by|-|to) ?{_NUMBER}(?: ?{_UNIT})?){{0,2}}"
    r"(?:(?:st|nd|rd|th|[a-d])\b)?"
    r"| - |[,;:()\[\]&%+/<>\u00b0]"
)
_MEASUREMENT_PART = re.compile(rf"((?:^-)?{_NUMBER}) ?({_UNIT})?")
_JOINS_A_NUMBER = re.compile(r"ty-| [cm]m|imet")
_SPINAL_LEVELS = re.compile(r"([ctl])(\d+)[-/]([ctls]?)(\d+)")
_GRADE = re.compile(r"([ivx]+)([abc]?)")
_STAGE = re.compile(r"iii?[abc]?|iv[ab]")
_ROMAN = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii")
_CONTRACTIONS = {"can't": ("cannot",), "won't": ("will", "not"), "let's": ("let", "us")}
_CLITICS = {"re": ("are",), "m": ("am",), "ve": ("have",), "ll": ("will",), "d": ("would",)}
_PRONOUNS = ("it", "there", "that", "what", "here", "he", "she")
_AMERICAN_SPELLINGS = (
    (re.compile(r"(?<=\w)ae(?=\w\w)|^oe|(?<=\w)oe(?=[adlt]\w|a$)"), "e"),  # haemorrhage, oedema, diarrhoea
    (re.compile(r"(?<=\w{3})our(?=s?$|ed$)"), "or"),
    (re.compile(r"(?<=\w\w[tb])re(?=s?$)"), "er"),
    (re.compile(r"(?<=\w{4})is(?=ed$|ation)"), "iz"),
)
_SINGULARS = (
    (re.compile(r"(?<=\w{3})ies$"), "y"),
    (re.compile(r"(?<=\w{3}[^d]o)ses$|(?<=\wsta)ses$"), "sis"),  # stenoses, metastases
    (re.compile(r"(?<=\w{3})ices$"), "ix"),
    (re.compile(r"(?<=oma)ta$|(?<=\w{3}a)e$|(?<=ss|ch|sh)es$|(?<=\w\w[^aoc]us)es$|(?<=\w\w[^siu])s$"), ""),
    (re.compile(r"(?<=\w{3}[^i])i$"), "us"),  # bronchi
    (re.compile(r"(?<=\w{3})um$"), "a"),  # Latin neuters meet in their plural: septum, septa
)
_NOT_PLURAL = frozenset(("does", "has", "was", "its", "yes", "pas", "cns", "pons", "lens", "perhaps", "whereas"))
_SHORTEST_NEGATED_WORD = 4
"""After "non", fewer letters are no word of their own, as in "none"."""
_LONGEST_MARKER = 3
"""The most letters of a marker that has no digit, such as "ALK"."""
_STEMMER = Stemmer.Stemmer("english")


def words(text: str) -> list[str]:
    """The words and marks of a text. Sizes are in millimetres or millilitres, and numbers are in digits.

    >>> words("Two haemorrhages aren't 1.5 x 2 cm; HER2-, grade II")
    ['2', 'hemorrhage', 'are', 'not', '15mm', '20mm', ';', 'her2', 'negative', ',', 'grade', '2']
    """
    text = text.lower().replace("\u2212", "-").replace("\u2013", "-").replace("\u2014", " - ").replace("minus ", "-")
    if _JOINS_A_NUMBER.search(text):  # Other number words are looked up one by one, which is quicker.
        text = numbers_in_digits(text)
    return list(chain.from_iterable(map(_words_of, _TOKEN.findall(text))))


def stem(word: str) -> str:
    """What a word shares with its other forms. "Hepatitis" is no form of "hepatic", so it stays whole.

    >>> stem("fractured") == stem("fracture"), stem("hepatitis") == stem("hepatic")
    (True, False)
    """
    if word.endswith("itis") or not word.isalpha():
        return word
    return _STEMMER.stemWord(word)


@lru_cache(maxsize=CACHED_WORDS)
def _words_of(token: str) -> tuple[str, ...]:
    token = token.replace("\u2019", "'")
    if token in NUMBER_WORDS:
        return (str(NUMBER_WORDS[token]),)
    if token.isdecimal() or not any(character.isalnum() for character in token):
        return (token,)
    if _STAGE.fullmatch(token):
        return _on_a_scale("stage", token)[1:]
    if "+" in token:
        return (token.replace(" ", ""),)
    if token.endswith("-free"):
        return *_words_of(token.removesuffix("-free")), "absent"
    if token.isalpha():
        rest = token.removeprefix("non")
        is_negated = rest != token and len(rest) >= _SHORTEST_NEGATED_WORD and token != "nonetheless"
        return ("non", _plain(rest)) if is_negated else (_plain(token),)
    if "'" in token:
        return _without_apostrophe(token)
    if token.endswith("-"):
        return _signed(token[:-1])
    if _MEASUREMENT_PART.match(token.removeprefix("between ")):
        return _measurement(token)
    if levels := _SPINAL_LEVELS.fullmatch(token):
        return levels[1] + levels[2], (levels[3] or levels[1]) + levels[4]
    if "-" in token:
        return _words_of(token.replace("-", ""))
    if " " in token:
        return _on_a_scale(*token.split())
    return (token,)


def _plain(word: str) -> str:
    """The singular, in American spelling."""
    if word in _NOT_PLURAL:
        return word
    for pattern, replacement in _AMERICAN_SPELLINGS:
        word = pattern.sub(replacement, word)
    for pattern, replacement in _SINGULARS:
        word = pattern.sub(replacement, word)
    return word


def _without_apostrophe(token: str) -> tuple[str, ...]:
    if token in _CONTRACTIONS:
        return _CONTRACTIONS[token]
    if token.endswith("n't"):
        return *_words_of(token.removesuffix("n't")), "not"
    word, _, clitic = token.partition("'")
    if clitic == "s" and word in _PRONOUNS:
        return word, "is"
    return *_words_of(word), *_CLITICS.get(clitic, ())


def _signed(word: str) -> tuple[str, ...]:
    """A hyphen is a minus sign after a marker such as "ER" or "CD20", and not in "left- or right-sided"."""
    is_marker = len(word) <= _LONGEST_MARKER or not word.isalpha()
    return (*_words_of(word), "negative") if is_marker else _words_of(word)


def _on_a_scale(scale: str, value: str) -> tuple[str, ...]:
    grade = _GRADE.fullmatch(value)
    if grade and grade[1] in _ROMAN:
        return scale, f"{_ROMAN.index(grade[1]) + 1}{grade[2]}"
    return scale, f"{scale} {value}"  # Alone, the "a" of "type A" would be an article.


def _measurement(token: str) -> tuple[str, ...]:
    """A word for each side of "3 x 4 cm", and a single word for the range "3-4 cm", which states neither end."""
    parts = _MEASUREMENT_PART.findall(token)
    last_unit = parts[-1][1]
    if token[-1].isalpha() and not last_unit:  # 5th, 3b
        return (token,)
    sizes = [_converted(number, own_unit or last_unit) for number, own_unit in parts]
    is_range = len(sizes) > 1 and not any(sign in token for sign in ("x", "\u00d7", "by"))
    return ("-".join(sizes),) if is_range else tuple(sizes)


def _converted(number: str, unit: str) -> str:
    value = Decimal(number.replace(",", ""))
    for start, name, factor in _UNITS:
        if start.match(unit):
            return f"{(value * factor).normalize():f}{name}"
    return f"{value.normalize():f}"
