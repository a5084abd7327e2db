"""Changes to technical terms that the lexicon lacks, told by their affixes and by their rarity."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache
from pathlib import Path

from seqa_datasets.guard.concepts import find_concepts

_DIAGNOSIS = re.compile(r"(?!diagnos|prognos)\w{3,}(?:itis|osis|oma|pathy|ectomy|otomy|plasia|ectasis|megaly|cele)s?")
_LEARNED = re.compile(
    r"[a-z]{3,}(?:a|ae|i|um|us|is|al|ic|ar|oid|in|ine|ous|y|x|ion|cyte|blast|cele)s?|\w+(?:ps|os)|\w*[^aeiouy\W]{2}p"
)
_OPPOSED_PREFIXES = (
    *(("hyper", "hypo"), ("intra", "extra"), ("supra", "infra"), ("supra", "sub"), ("pre", "post")),
    *(("micro", "macro"), ("endo", "exo"), ("ante", "retro"), ("uni", "multi"), ("over", "under")),
    *(("", prefix) for prefix in ("non", "un", "in", "im", "ir", "dis", "a", "mal")),
)


def changed_terms(
    old_words: Iterable[str], new_words: Iterable[str], old: str, new: str
) -> tuple[list[str], list[str]]:
    """The terms that went and came, if that changes the meaning. `old` and `new` are the whole sentences."""
    dropped, added = set(old_words).difference(new.split()), set(new_words).difference(old.split())
    for word in sorted(dropped):
        if opposite := sorted(other for other in added if other.startswith(_opposites(word))):
            return [word], opposite
    went, came = _technical(dropped, new), _technical(added, old)
    if (went and came) or any(map(_DIAGNOSIS.fullmatch, went + came)):
        return went, came
    return [], []


def is_form_of(word: str, other: str) -> bool:
    """Whether `other` is a compound, a derivative or a misspelling of `word`, and not its opposite.

    >>> is_form_of("renal", "infrarenal"), is_form_of("radius", "radial"), is_form_of("regular", "irregular")
    (True, True, False)
    """
    related = word[: max(4, len(word) - 2)] in other or (
        word[:2] == other[:2] and get_close_matches(word, [other], cutoff=0.8)
    )
    return bool(related) and not other.startswith(_opposites(word))


@cache
def _opposites(word: str) -> tuple[str, ...]:
    """How the words begin that differ from this one by an opposing prefix."""
    pairs = [*_OPPOSED_PREFIXES, *(pair[::-1] for pair in _OPPOSED_PREFIXES)]
    return tuple(b + word[len(a) :][:8] for a, b in pairs if word.startswith(a) and len(word) - len(a) > 5)


def _technical(words: set[str], other: str) -> list[str]:
    """The uncommon words of which the other sentence has no form or misspelling."""
    rare = [word for word in sorted(words) if _is_rare(word) and word[: max(3, len(word) // 2)] not in other]
    return [word for word in rare if not get_close_matches(word, other.split(), cutoff=0.85)]


@cache
def _is_rare(word: str) -> bool:
    return bool(_LEARNED.fullmatch(word)) and word[:6] not in _everyday() and not find_concepts([word]).possible


@cache
def _everyday() -> frozenset[str]:
    """Beginnings of the words that paraphrasing brings in freely: those that the bank adds to several questions."""
    return frozenset(Path(__file__).with_name("everyday.txt").read_text(encoding="utf-8").split())
