"""When two spellings are the same word: its British and American forms, its derivatives, and slips of the pen."""

import re
from functools import lru_cache

CACHED_WORDS = 2**16
SHORTEST_STEM = 3
SHORTEST_SLIP = 8
"""Shorter words have too many neighbours that are words of their own, such as "miosis" and "mitosis"."""

_AMERICAN = (
    (re.compile(r"(?<!tr)(?<!fr)(?<!pr)ae(?=[a-z]{2})|oe(?=[a-z]{2})"), "e"),
    (re.compile(r"(col|tum|hum|harb|fav|neighb|behavi|lab)our"), r"\1or"),
    (re.compile(r"(?<=[a-z]{3}[lnrmgt])is(?=e$|e[ds]$|ing$|ation|able)"), "iz"),
    (re.compile(r"(?<=[a-z]{2}[tb])re(?=s?$)"), "er"),
    (re.compile(r"^leuc"), "leuk"),
    (re.compile(r"^disk"), "disc"),
    (re.compile(r"^grey"), "gray"),
)
_INFLECTIONS = {"s": "", "es": "", "ies": "y", "ied": "y", "ed": "", "ing": ""}
# Endings that turn a word into another part of speech, and what its stem then ends in. Those that name another thing,
# such as -itis, -oma and -oid, are not here.
_SHORT_ENDINGS = ("e", "a", "ae", "i", "us", "um", "is", "ia", "ium", "al", "ar", "y", "ic", "ish", "ness")
"""These may leave a stem of three letters. The others need four, or "option" would be a form of "optic"."""
_ENDINGS = (
    *((ending, "") for ending in _SHORT_ENDINGS),
    *((ending, "") for ending in ("ial", "eal", "ally", "ary", "ly", "ical", "ically", "ous", "eous", "ity")),
    *((ending, "") for ending in ("ment", "ion", "ation", "ate", "ive", "ative", "ize", "ization", "ication", "en")),
    *((ending, "") for ending in ("atous", "atic", "ata", "ure", "age", "able", "atory", "ant", "ty")),
    *(("sis", "t"), ("ses", "t"), ("sia", "st"), ("sia", "t"), ("sion", "d"), ("cle", "cul"), ("men", "min")),
    *(("cytosis", "cytic"), ("escence", "esc"), ("ption", "b"), ("bility", "ble"), ("wth", "w"), ("ex", "ic")),
    *(("x", "c"), ("nx", "ng"), ("ence", "ent"), ("ency", "ent"), ("ance", "ant"), ("ancy", "ant")),
)


@lru_cache(maxsize=CACHED_WORDS)
def american(word: str) -> str:
    """A word in American spelling.

    >>> american("haemorrhage"), american("tumour"), american("centre")
    ('hemorrhage', 'tumor', 'center')
    """
    for pattern, replacement in _AMERICAN:
        word = pattern.sub(replacement, word)
    return word


def base_forms(word: str) -> list[str]:
    """The word itself, and then whatever it may be the plural or a participle of.

    >>> "pit" in base_forms("pitted"), "scale" in base_forms("scaling")
    (True, True)
    """
    forms = [word]
    for ending, replacement in _INFLECTIONS.items():
        if word.endswith(ending) and not word.endswith("ss"):
            stem = word.removesuffix(ending) + replacement
            if ending in ("ed", "ing"):
                forms += [stem + "e", _undoubled(stem)]
            forms.append(stem)
    return [form for form in forms if form == word or len(form) >= SHORTEST_STEM]


@lru_cache(maxsize=CACHED_WORDS)
def stems(word: str) -> frozenset[str]:
    """All that the word may be derived from. Two words that share a stem are forms of one word.

    >>> bool(stems("necrosis") & stems("necrotic")), bool(stems("keratosis") & stems("keratitis"))
    (True, False)
    """
    if not word.isalpha():
        return frozenset([word])
    forms = base_forms(word)
    found = set(forms)
    for form in forms:
        for ending, replacement in _ENDINGS:
            if form.endswith(ending):
                stem = form.removesuffix(ending) + replacement
                shortest = SHORTEST_STEM if ending in _SHORT_ENDINGS else SHORTEST_STEM + 1
                found.update(short for short in (stem, _undoubled(stem)) if len(short) >= shortest)
    return frozenset(found)


def is_slip(written: str, mended: str) -> bool:
    """Whether a long word lost or gained one letter, or had two neighbours swapped, after its first two letters.

    One letter in place of another is never a slip: that is how look-alike terms differ.

    >>> is_slip("pnemothorax", "pneumothorax"), is_slip("peroneal", "perineal")
    (True, False)
    """
    shorter, longer = sorted((written, mended), key=len)
    if len(longer) < SHORTEST_SLIP or written[:2] != mended[:2] or not (written + mended).isalpha():
        return False
    for place in range(2, len(longer)):
        before, after = longer[:place], longer[place + 1 :]
        without_the_letter = before + after
        swapped_with_the_next = before + after[:1] + longer[place] + after[1:]
        if shorter in (without_the_letter, swapped_with_the_next):
            return True
    return False


def _undoubled(stem: str) -> str:
    """A stem without the second of two equal last letters, as "pitt" becomes "pit"."""
    return stem[:-1] if stem[-2:] == stem[-1:] * 2 else stem
