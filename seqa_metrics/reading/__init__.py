"""Reads a reply, without the reference: what does it commit to?

`markup` takes off what surrounds the reply. `options`, `yes_no` and `statements` each find one kind of answer in
what is left. They build on `clauses`, which builds on `lexicon` and `words`.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from seqa_metrics.normalization import normalize_answer
from seqa_metrics.reading import yes_no
from seqa_metrics.reading.choices import named_option
from seqa_metrics.reading.clauses import DOUBTED, clauses
from seqa_metrics.reading.lexicon import DOUBT, MAYBE, Term, tokens
from seqa_metrics.reading.options import lone_letter, split_options
from seqa_metrics.reading.questions import Question, read_question
from seqa_metrics.reading.sentences import sentences
from seqa_metrics.reading.statements import Statement, answering_statement, key_terms, says_none

MAX_BARE_WORDS = 3
"""A reply this short is its own answer, even if it has no term to go by."""


class Reading(NamedTuple):
    """What a reply commits to. Two replies give the same answer when their `vote` is equal and not empty."""

    form: Literal["yes/no", "option", "letter", "phrase", "nothing"]
    answer: str
    vote: str
    statement: Statement | None = None
    """The answering sentence, if the reading had to find it."""


NOTHING = Reading("nothing", "", "")


def read(text: str, question: str = "", options: Sequence[str] = ()) -> Reading:
    """What a reply commits to. `text` is the reply after `markup.unwrap`; the question may list the options itself.

    >>> read("The heart is not enlarged.", "Is there cardiomegaly?").answer
    'no'
    >>> read("It lies on the right side, near the hilum.", "Which side has the drain?").answer
    'right'
    >>> read("I would say (B).", "Which bone?", ["ulna", "radius"]).answer
    'radius'
    >>> read("I cannot tell whether it is a CT.", "What scan is this?").form
    'nothing'
    """
    stem, listed = split_options(question)
    asked = read_question(stem)
    options = options or listed
    if options:
        place = named_option(text, tuple(options), asked)
        return NOTHING if place is None else Reading("option", options[place], normalize_answer(options[place]))
    word = yes_no.stated(text)
    if word and (asked.is_polar or not question or _is_bare(text)):
        return _yes_or_no(word)
    if letter := lone_letter(text):
        return Reading("letter", letter, letter.lower())
    if asked.is_polar:
        is_echo = text.lower().rstrip("?.") == stem.lower().strip("?. ")
        word = None if is_echo else yes_no.implied(text, asked)
        return _yes_or_no(word) if word else _bare(text)
    return _open_reading(text, asked, word)


def may_commit_to_nothing(text: str) -> bool:
    """Whether a short reply has words of refusal or doubt, so that it must be read to see if it answers at all.

    >>> [may_commit_to_nothing(text) for text in ("I don't know", "maybe", "yes and no", "left lung")]
    [True, True, True, False]
    """
    said = tokens(text)
    return DOUBT in said or MAYBE in said or yes_no.stated(text) == yes_no.BOTH


def _open_reading(text: str, asked: Question, stated: str | None) -> Reading:
    said = answering_statement(text, asked)
    terms = key_terms(said, asked)
    is_chosen = any(choice.intersection(terms) for choice in asked.alternatives)
    refused = [choice for choice in asked.alternatives if choice & said.denied]
    if len(refused) == 1 and not is_chosen and not stated:
        answer = " ".join(["not", *sorted(term.word for term in refused[0])])
        return Reading("phrase", answer, answer, said)
    # "Is it swollen or inflamed?" may be a yes/no question after all.
    word = stated or (yes_no.implied(text, asked) if asked.alternatives and not is_chosen else None)
    if word:
        return _yes_or_no(word)._replace(statement=said)
    if says_none(said, asked):
        answer = "0" if "number" in asked.kinds else "none"
        return Reading("phrase", answer, answer, said)
    if not terms:
        return _bare(text)._replace(statement=said)
    joiner = " or " if len(said.guessed.intersection(terms)) > 1 else " "
    return Reading("phrase", joiner.join(term.word for term in terms), joiner.join(sorted(terms)), said)


def _yes_or_no(word: str) -> Reading:
    return NOTHING if word == yes_no.BOTH else Reading("yes/no", word, word)


def _is_bare(text: str) -> bool:
    return len(text.split(maxsplit=MAX_BARE_WORDS)) <= MAX_BARE_WORDS


def _bare(text: str) -> Reading:
    """A short reply stands for itself, unless it is a refusal or a mere "maybe"."""
    if not _is_bare(text) or not sentences(text):
        return NOTHING
    if any(phrase.role == DOUBTED for clause in clauses(text) for phrase in clause):
        return NOTHING
    said = tokens(text)
    if MAYBE in said and not any(isinstance(token, Term) for token in said):
        return NOTHING
    answer = normalize_answer(text)
    return Reading("phrase", answer, answer)
