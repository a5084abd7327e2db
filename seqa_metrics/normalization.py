"""The form in which answers are compared."""

import re
import unicodedata

import polars as pl

_UNITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_TEENS = ("ten", "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen")
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
NUMBER_WORDS = dict(zip(_UNITS + _TEENS + _TENS, [*range(20), *range(20, 100, 10)], strict=True))

# Signs that carry meaning stay: "-5", ".5", "5%", "<3" and "ER+".
_OUTER = " ,;:!?\"'`*_()[]{}\u2018\u2019\u201c\u201d\u2026\u3002"
_LEADING = re.compile(rf"^(?:[{re.escape(_OUTER)}]|\.(?!\d)|-\s)+")
_NUMBER = re.compile(rf"\b(?:({'|'.join(_TENS)})[ -]({'|'.join(_UNITS[1:])})|{'|'.join(NUMBER_WORDS)})\b")
_WHOLE_DECIMAL = re.compile(r"(?<![\w.])(\d+)\.0+(?![\d.])")
_UNIT = re.compile(r"(?<=\d) (?=%|(?:[cm]m|ml|cc|hu)\b)")
_COMMA = re.compile(r" ?([,;/]) ?")
_ARTICLES = frozenset({"a", "an", "the"})
_TAKES_A_LETTER = frozenset({"type", "vitamin", "hepatitis", "grade", "class", "group", "stage", "influenza"})


def normalize_answer(answer: str) -> str:
    """The form in which the `exact` scorer compares answers.

    Args:
        answer: A reference or a short reply.

    Returns:
        The answer without differences of case, spacing, outer punctuation, articles and number words.

    >>> [normalize_answer(a) for a in (" The Liver. ", "Two", "2.0", "5.6 cm", "Hepatitis A")]
    ['liver', '2', '2', '5.6cm', 'hepatitis a']
    """
    spaced = " ".join(unicodedata.normalize("NFC", answer).casefold().split())
    words = _LEADING.sub("", spaced).rstrip(_OUTER + ".").split()
    # A last word is never an article, and neither is the letter in "type A dissection".
    kept = [word for before, word in zip(["", *words], words[:-1], strict=False) if not _is_article(before, word)]
    text = numbers_in_digits(" ".join(kept + words[-1:]))
    text = _COMMA.sub(r"\1", _UNIT.sub("", _WHOLE_DECIMAL.sub(r"\1", text)))
    return text or spaced


def normalize_answers(answers: pl.Series) -> pl.Series:
    """`normalize_answer` over a column, computed once for each distinct value."""
    distinct = answers.unique().drop_nulls()
    normalized = pl.Series([normalize_answer(answer) for answer in distinct], dtype=pl.String)
    return answers.replace(distinct, normalized)


def numbers_in_digits(text: str) -> str:
    """A lower-case text with its number words in digits.

    >>> numbers_in_digits("twenty-one of ninety")
    '21 of 90'
    """
    return _NUMBER.sub(_digits, text)


def _is_article(before: str, word: str) -> bool:
    return word in _ARTICLES and not (word == "a" and before in _TAKES_A_LETTER)


def _digits(match: re.Match[str]) -> str:
    words = match.groups() if match[1] else [match[0]]
    return str(sum(NUMBER_WORDS[word] for word in words))
