"""Tells other languages from English, which is all that the guard and the rules can read."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from seqa_core.errors import SeqaError
from seqa_core.rows import question_key
from seqa_datasets.guard.lexicon import read_terms, section
from seqa_datasets.guard.spelling import american

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

# Medical English is full of Latin, and "zxx" is the identifier's name for numbers and codes.
_READABLE = ("en", "la", "zxx")
_ONLY_ENGLISH = frozenset(
    ("the", "this", "these", "there", "does", "what", "which", "where", "how", "why", "any", "with", "show", "present")
)
_ENGLISH_SHARE = 0.1
"""A text with this share of those words is English, however rare its other words are."""
_SURE, _LIKELY = 0.9, 0.3
"""The probability that the identifier must give to another language, for a short text and for any other."""
_END_OF_LATIN_LETTERS = "\u0250"
_SHORT_WORDS = 3
"""A text of so few words may be a name, such as "peau d'orange", so the identifier has to be sure of it."""
_SAMPLE_SIZE = 500


class NotEnglishError(SeqaError):
    """A dataset's questions are in a language that cannot be reworded."""


@lru_cache(maxsize=1)  # The rules and the guard ask about the same question in turn.
def foreign_language(text: str) -> str | None:
    """The ISO 639 code of the text's language, if that is clearly not English.

    >>> foreign_language("Ist die linke Lunge abnormal?"), foreign_language("Situs inversus totalis?")
    ('de', None)
    """
    words = [american(word) for word in question_key(text).split()]
    english_words = [word for word in words if word in _ONLY_ENGLISH]
    if len(english_words) >= _ENGLISH_SHARE * len(words):
        return None
    unknown = [term for term in read_terms(words) if any(section(name) == "term" for name in term.concepts)]
    if len(unknown) <= len(words) / 2:
        return None
    language, probability = _identifier().classify(text)
    may_be_a_name = len(words) <= _SHORT_WORDS and all(word[0] < _END_OF_LATIN_LETTERS for word in words)
    if language in _READABLE or probability < (_SURE if may_be_a_name else _LIKELY):
        return None
    return str(language)


def check_english(name: str, questions: Sequence[str]) -> None:
    """Refuse the dataset `name` if its questions, taken together, are in another language."""
    step = len(questions) // _SAMPLE_SIZE + 1
    sample = questions[::step]
    if language := foreign_language(" ".join(sample)):
        example = next((question for question in sample if foreign_language(question)), sample[0])
        raise NotEnglishError(
            f"The questions of {name} are not in English, but seem to be in {language!r}, as in {example!r}. Rewrites "
            "can be made and checked in English only. Translate the questions, or bring rewrites of your own in rows "
            "that share a group_id."
        )


@cache
def _identifier() -> "LanguageIdentifier":
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
