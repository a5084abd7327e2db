"""The guard's checks. Each gives a reason to reject a rewrite, or nothing."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import lru_cache

from seqa_core.rows import question_key
from seqa_datasets.guard.concepts import Concepts, categories, find_concepts
from seqa_datasets.guard.form import is_chatter, question_form
from seqa_datasets.guard.terms import changed_terms, is_form_of
from seqa_metrics.normalization import NUMBER_WORDS, normalize_answer

_NEGATIONS = frozenset(
    ["no", "not", "never", "none", "neither", "nor", "cannot", "nothing", "except", "exclude", "excluded"]
)
_NEGATING_PHRASE = re.compile(
    r"n['\u2019]t\b|\b(?:free|clear|devoid) (?:of|from)\b|\brul\w+ out\b|\bnegative for\b|\w-free\b"
    r"|\b(?:fail\w*|unable|impossible|inability) to\b"
)
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_NUMBERS = {word: str(n) for word, n in NUMBER_WORDS.items()} | {word: str(n) for n, word in enumerate(_ORDINALS, 1)}
_NUMBERS |= {"dozen": "12", "eleventh": "11", "twelfth": "12", "half": "half", "50": "half", "single": "1"}
_NUMBERS |= {"ii": "2", "iii": "3"}
_UNIT = re.compile(r"(?:\b|(?<=\d))(?:([cm])m|(c)entimet|(m)illimet)(?:\b|er|re)")
_ASSERTS = re.compile(
    r"^(?:yes|no),|\?\W*\w|\banswer is\b|\bobvious|\bas expected\b|, (?:right|correct)\?"
    r"|^(?:given th\w+|since|because|now that|knowing)\b"
    r"(?![^,]*\b(?:image|picture|scan|study|shown|seen|here|see|view|far)\b)[^,]*,"
)
_GENERIC = frozenset(("artery", "vein", "muscle"))
"""Often left unsaid, as in "the psoas": these count only when one replaces another."""
_BOTH_SIDES = re.compile(r"(?:left|right) (?:and |or |vs |versus )?(?:the )?(?:left|right)")
_CHOICE = re.compile(r"\b(?:or|versus|vs|between|and|compar\w+)\b|:.*,")
_RELATION = re.compile(r"\b(?:than|compared (?:to|with)|relative to)\b")


@dataclass(frozen=True)
class Verdict:
    """`reason` is empty for a good rewrite. Otherwise it starts with the kind of fault, such as `side`."""

    ok: bool
    reason: str = ""

    def __bool__(self) -> bool:
        return self.ok


@dataclass(frozen=True)
class Sentence:
    text: str
    key: str
    concepts: Concepts
    form: str | None
    capitals: list[str]


def check_paraphrase(question: str, candidate: str, answer: str | Collection[str] = ()) -> Verdict:
    """Whether `candidate` asks exactly what `question` does. `answer` is its answer, or all that it has in a dataset.

    >>> check_paraphrase("Is the left lung abnormal?", "Is the right lung abnormal?", "No")
    Verdict(ok=False, reason='side: drops left, adds right')
    """
    if len(candidate) > 200 + 3 * len(question) or (is_chatter(candidate) and not is_chatter(question)):
        return Verdict(False, "chatter: not one plain question")
    old, new = _sentence(question), _sentence(candidate)
    answers = [answer] if isinstance(answer, str) else answer
    reason = _form(old, new, answers) or _leak(old, new, answers)
    for check in _CHECKS:
        reason = reason or check(old, new)
    return Verdict(not reason, reason)


@lru_cache(maxsize=4096)
def _sentence(text: str) -> Sentence:
    key = question_key(text)
    return Sentence(
        text.lower(),
        key,
        find_concepts(key.split()),
        question_form(text),
        [word.lower() for word in re.findall("[A-Z]{3,}", text)],
    )


def _form(old: Sentence, new: Sentence, answers: Collection[str]) -> str:
    if new.key.replace(" ", "") in (old.key.replace(" ", ""), ""):
        return "duplicate: not a rewrite"
    yes_or_no = [_sentence(answer).key in ("yes", "no") for answer in answers]
    offers_choice = " or " in old.key and not any(yes_or_no)
    if offers_choice:
        return "" if _CHOICE.search(new.text) else "form: the options are gone"
    if new.form == "open" and old.form != "open" and (old.form == "closed" or any(yes_or_no)):
        return "form: a closed question became open"
    if new.form == "closed" and old.form == "open" and not any(yes_or_no):
        return "form: an open question became closed"
    return ""


def _leak(old: Sentence, new: Sentence, answers: Collection[str]) -> str:
    if _ASSERTS.search(new.text) and not _ASSERTS.search(old.text):
        return "leak: states what it should ask"
    for answer in answers:
        words = _answer_key(answer)
        if " or " in old.key and new.key.split().count(words) > old.key.split().count(words) > 0:
            return f"leak: singles out the answer {answer!r}"
        if words not in ("", "yes", "no") and f" {words} " in f" {new.key} ":
            named = _sentence(words).concepts.named
            if words not in old.key and not (named and old.concepts.possible.issuperset(named)):
                return f"leak: gives away the answer {answer!r}"
    return ""


@lru_cache(maxsize=4096)
def _answer_key(answer: str) -> str:
    return question_key(normalize_answer(answer))


def _concepts(old: Sentence, new: Sentence) -> str:
    dropped, added = _missing(old, new), _missing(new, old)
    if _GENERIC.issuperset(dropped + added) and not (dropped and added):
        return ""
    return _change(categories()[(dropped or added)[0]], dropped, added)


def _missing(one: Sentence, other: Sentence) -> list[str]:
    """The concepts of `one` that `other` has in no form: not in a compound, an acronym or a misspelling either."""
    missing = [name for name in one.concepts.named if name not in other.concepts.possible]
    if not missing:
        return []
    words = one.key.split()
    unknown = [word for word in other.concepts.other_words if word not in words]
    initials = "".join(word[0] for word in words)
    found = [word for word in words if len(word) > 4 and any(is_form_of(word, candidate) for candidate in unknown)]
    for acronym in (word for word in unknown if 2 < len(word) < 6 and word in initials and word in other.capitals):
        found += words[initials.index(acronym) :][: len(acronym)]
    return [name for name in missing if name not in find_concepts(found).named]


def _hints(old: Sentence, new: Sentence) -> str:
    """Opposites that are only hinted at, as in "a problem with the hip" and "the hip is okay"."""
    went, came = old.concepts.possible - new.concepts.possible, new.concepts.possible - old.concepts.possible
    for one, other in (("normal", "abnormal"), ("abnormal", "normal")):
        if one in went and other in came:
            return _change("polarity", [one], [other])
    return ""


def _negation(old: Sentence, new: Sentence) -> str:
    def negated(sentence: Sentence, other: Sentence) -> bool:
        words = _NEGATIONS.intersection(sentence.concepts.other_words) or _NEGATING_PHRASE.search(sentence.text)
        # "Not enhancing" may stand for "non-enhancing", and "not there" for "absent".
        return bool(words) and not {"non", "absent"}.intersection(other.concepts.named) and " non" not in other.key

    return "negation: added or removed" if negated(old, new) != negated(new, old) else ""


def _quantities(sentence: Sentence) -> set[str]:
    numbers = set(filter(None, map(_number, sentence.concepts.other_words)))
    return numbers | {"".join(unit) + "m" for unit in _UNIT.findall(sentence.key)}


@lru_cache(maxsize=1 << 16)
def _number(word: str) -> str | None:
    word = re.sub(r"(?<=\d)(?:st|nd|rd|th|[cm]m)$", "", word)
    return _NUMBERS.get(word, word if re.search(r"\d", word) else None)


def _numbers(old: Sentence, new: Sentence) -> str:
    before, after = _quantities(old), _quantities(new)
    if before == after:
        return ""
    # "One" and "two" are also pronouns, as in "which of the two", so they count only against another number.
    idle = {"1", "2"} if before <= after or after <= before else set()
    counted = "count" in old.concepts.named and "2" in after
    spoken = {digit for digit in idle if digit not in old.key.split() + new.key.split() and not counted}
    return _change("number", sorted(before - after - spoken), sorted(after - before - spoken))


def _unlisted_terms(old: Sentence, new: Sentence) -> str:
    return _change("term", *changed_terms(old.concepts.other_words, new.concepts.other_words, old.key, new.key))


def _roles(old: Sentence, new: Sentence) -> str:
    """The same words in other places: "liver larger than spleen", or "left kidney and right lung"."""

    def compared(sentence: Sentence) -> list[set[str]]:
        parts = [find_concepts(part.split()).named for part in _RELATION.split(sentence.key, maxsplit=1)]
        return [{name for name in part if categories()[name] in ("anatomy", "side", "finding")} for part in parts]

    def sided(sentence: Sentence) -> set[tuple[str, str]]:
        pairs = zip(sentence.concepts.named, sentence.concepts.named[1:], strict=False)
        return {(side, part) for side, part in pairs if side in ("left", "right") and categories()[part] == "anatomy"}

    if _RELATION.search(old.key) and _RELATION.search(new.key):
        (a, b), (c, d) = compared(old), compared(new)
        if (a - b) & (d - c) and (b - a) & (c - d):
            return "comparison: its terms changed places"
    before, after = sided(old), sided(new)
    flipped = {("left" if side == "right" else "right", part) for side, part in before}
    both = all({"left", "right"} <= set(s.concepts.named) and not _BOTH_SIDES.search(s.key) for s in (old, new))
    return "side: the sides changed places" if both and after & flipped and not after & before else ""


def _change(kind: str, dropped: Collection[str], added: Collection[str]) -> str:
    parts = [
        f"{verb} {' and '.join(dict.fromkeys(names))}" for verb, names in (("drops", dropped), ("adds", added)) if names
    ]
    return f"{kind}: {', '.join(parts)}" if parts else ""


_CHECKS: tuple[Callable[[Sentence, Sentence], str], ...] = (
    _concepts,
    _hints,
    _negation,
    _numbers,
    _unlisted_terms,
    _roles,
)
