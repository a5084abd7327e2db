"""What a question asks for: yes or no, one of its alternatives, or a term of some kind."""

import re
from collections.abc import Set
from functools import lru_cache
from typing import NamedTuple

from seqa_metrics.cache_sizes import CACHED_TEXTS
from seqa_metrics.reading import lexicon as cue
from seqa_metrics.reading.clauses import clauses
from seqa_metrics.reading.lexicon import Term, rivals, term, tokens, with_broader
from seqa_metrics.reading.sentences import MAX_SENTENCE_CHARACTERS

ANATOMY = frozenset(("region", "system", "organ"))
PLACES = ANATOMY | {"side", "position"}
IMAGING = frozenset(("modality", "sequence", "plane"))
_EXPECTED_KINDS: tuple[tuple[re.Pattern[str], Set[str]], ...] = (
    (re.compile(r"\bhow many\b|\bnumber of\b|\bcount\b"), {"number"}),
    (re.compile(r"\bwhy\b|\bhow to\b|\b(?:symptom|function|cause|effect|treat|prevent|used for)"), set()),
    (re.compile(r"\bhow (?:was|is) th\w+ \w+ (?:taken|obtained|acquired)"), {"modality", "plane"}),
    (re.compile(r"\bhow (?:big|large|long|wide|thick)\b|(?:^|what |the )(?:size|diameter)\b"), {"size"}),
    (re.compile(r"\b(?:what|which)(?: is the)? colou?r"), {"color"}),
    (re.compile(r"\b(?:planes?|projection|orientation)\b|\b(?:what|which)(?: is the)? view\b"), {"plane"}),
    (re.compile(r"\b(?:weighting|sequence)\b"), {"sequence"}),
    (
        re.compile(r"modality|(?:type|kind|sort) of (?:imag|scan|study)|imaging (?:tech|meth)|scanner|what scan"),
        {"modality"},
    ),
    (re.compile(r"\bwhat side\b|\bwhich (?:side|way|lung|kidney|eye|breast|hemisphere)\b(?! (?:lobe|dis))"), {"side"}),
    (re.compile(r"\bwhere\b|\blocation\b|\b(?:what|which) (?:\w+ )?(?:part|region|area|lobe)s?\b"), PLACES),
    (re.compile(r"\b(?:what|which) (?:(?:is|are) the )?(?:\w+ )?(?:organ|bone)s?\b"), ANATOMY | {"side"}),
    (re.compile(r"\b(?:disease|diagnosis|abnormalit|condition|patholog|finding)"), {"finding"}),
)
_INSTRUCTION = re.compile(
    r"(?<=[\s.?])(?:please (?:choose|answer|reply|output)|answer (?:the|with|in|yes|using|briefly)|reply with)\b"
)
_SENTENCE_START = re.compile(r"question:|[.!\n]\s|\n")
_AUXILIARY = re.compile(r"(?:is|are|was|were|do|does|did|can|could|has|have|had|will|would|should|may|might)(?:n't)?\b")
_ASKS_OPENLY = re.compile(
    r"\b(?:what|which|where|how|why|who|whose|when)\b"
    r"|^(?:please )?(?:describe|name|identify|list|state|give|specify|count)\b"
)
_NAMES_AN_ATTRIBUTE = re.compile(
    r"(?:the |most likely |imaging |image )?"
    r"(?:size|location|number|type|side|name|cause|colou?r|shape|modality|plane|sequence|view|diagnosis|organ)s?\b"
)
_REQUEST = re.compile(
    r"(?:can|could|would|will|do) you (?:please )?(?:tell|say|know|name|describe|specify|state|list|identify the)\b"
)
_ASKS_WHETHER = re.compile(r"\bwhether\b|\b(?:me|say|tell|know|determine|confirm|check|state) if\b|\byes or no\b")
_EXISTENTIAL = re.compile(
    r"\b(?:there|any|evidence|signs?|either|present|shows?|have|contains?|see|or not|yes or no)\b"
)
_DEFINITE_SUBJECT = re.compile(r"(?:is|are|was|were) the\b")
_SUPERLATIVE = re.compile(r"\b(?:largest|biggest|smallest|main|most|primary)\b")


class Question(NamedTuple):
    """A question, as far as it helps to read a reply."""

    is_polar: bool
    """Whether yes or no answers it."""
    topic: frozenset[Term]
    """Its terms. A reply that repeats them says nothing new."""
    denied: frozenset[Term]
    """The terms under a negation, as in "Is there no fibrosis?"."""
    alternatives: tuple[frozenset[Term], ...]
    """The terms of each choice in "left or right?", or in "any mass or cyst?"."""
    kinds: frozenset[str]
    """The kinds of term that would answer it, if they can be told."""
    wants_one: bool
    """Whether only one thing can be the answer, as for "the largest organ"."""
    seeks_a_finding: bool
    """Whether it speaks of something abnormal."""
    gives_a_relation: bool
    """Whether it has a phrase such as "next to", which a reply may complete."""
    compared_with: frozenset[Term]
    """The second thing in "Is the liver larger than the spleen?"."""
    presupposed: frozenset[Term]
    """The findings that it takes for granted, as the lesion in "Is the lesion benign?"."""

    @property
    def asks_for_the_setting(self) -> bool:
        """Whether it asks what kind of image this is, or of which part of the body."""
        return bool(self.kinds & IMAGING) or ("region" in self.kinds and not self.seeks_a_finding)


@lru_cache(maxsize=CACHED_TEXTS)
def read_question(question: str) -> Question:
    """Analyse a question, without the instructions that a prompt puts around it.

    >>> asked = read_question("Is the cyst on the left or the right? Answer in one word.")
    >>> asked.is_polar, [sorted(choice) for choice in asked.alternatives]
    (False, [['left'], ['right']])
    """
    text = _question_itself(question)
    phrases = [phrase for clause in clauses(text) for phrase in clause]
    denied = frozenset(each for phrase in phrases for each in phrase.denied)
    is_polar = _is_polar(text)
    alternatives = _alternatives(tokens(text))
    if alternatives and not _any_will_do(text, alternatives):
        is_polar = False
    kinds = next((kinds for pattern, kinds in _EXPECTED_KINDS if pattern.search(text)), ())
    topic = denied.union(*(phrase.asserted for phrase in phrases))
    landmarks = [phrase for phrase in phrases if phrase.joiner == cue.LANDMARK]
    seeks_a_finding = term("abnormal") in with_broader(topic)
    if not is_polar:
        topic |= {term("abnormal")}  # "The abnormality is ..." is a frame, whatever the question called it.
    return Question(
        is_polar=is_polar,
        topic=topic.difference(*alternatives),
        denied=denied,
        alternatives=alternatives,
        kinds=frozenset(() if is_polar or alternatives else kinds),
        wants_one=bool(alternatives or _SUPERLATIVE.search(text)),
        seeks_a_finding=seeks_a_finding,
        presupposed=frozenset(_presupposed(text)),
        gives_a_relation=bool(landmarks),
        compared_with=frozenset(each for phrase in landmarks for each in phrase.asserted),
    )


def _question_itself(prompt: str) -> str:
    text = prompt.lower().replace("<image>", " ").strip()
    if "?" in text:
        first, _, rest = text.partition("?")
        text = _SENTENCE_START.split(first)[-1] + " " + rest.rpartition("?")[0].replace("?", ",")
    return _INSTRUCTION.split(text)[0].strip()[-MAX_SENTENCE_CHARACTERS:]


def _is_polar(text: str) -> bool:
    if _ASKS_WHETHER.search(text):
        return True
    if _AUXILIARY.match(text):
        return not _REQUEST.match(text)
    return bool(text) and not _ASKS_OPENLY.search(text) and not _NAMES_AN_ATTRIBUTE.match(text)


def _presupposed(text: str) -> list[Term]:
    if not _DEFINITE_SUBJECT.match(text):
        return []
    subject_and_predicate = _first_run(tokens(text))
    return [each for each in subject_and_predicate[:-1] if each.kind == "finding"]


def _any_will_do(text: str, alternatives: tuple[frozenset[Term], ...]) -> bool:
    """ "Is there a mass or a cyst?" takes yes or no, while "Is there a left or a right effusion?" takes a choice."""
    if len(alternatives) < 2:
        return "or not" in text
    first, second, *_ = alternatives
    return bool(_EXISTENTIAL.search(text)) and not any(rivals(each) & second for each in first)


def _alternatives(question: list[str]) -> tuple[frozenset[Term], ...]:
    """The runs of terms on both sides of the last "or", and in the list before it."""
    if cue.OR not in question:
        return ()
    split = len(question) - 1 - question[::-1].index(cue.OR)
    last = _first_run(question[split + 1 :])
    if last and (question[split + 1] in (cue.NOT, cue.NON) or _is_negated_before(last[0], question[:split])):
        return (frozenset(last[:1]),)  # "With or without contrast?" chooses between a term and its denial.
    choices = [last]
    before = question[:split][::-1]  # The choices before the "or" are read backwards from it.
    while last and (run := _first_run(before)):
        before = before[before.index(run[0]) + len(run) :]
        while before[:1] in ([cue.DETERMINER], [cue.PREPOSITION]):
            before = before[1:]
        is_listed = before[:1] in ([cue.COMMA], [cue.OR])
        # The first choice may run on from the subject, as in "Is the lesion solid or cystic?".
        choices.append(run if is_listed else run[: len(last)])
        if not is_listed or (cue.VERB in before[1:] and not _is_bare_item(before[1:])):
            break
    shared = set(last).intersection(*choices)
    distinct = tuple(frozenset(choice) - shared for choice in reversed(choices))
    return distinct if len(distinct) > 1 and all(distinct) else ()


def _is_negated_before(choice: Term, before: list[str]) -> bool:
    return before[-2:] == [cue.NON, choice]


def _is_bare_item(backwards: list[str]) -> bool:
    """Whether only terms and articles stand between here and the comma before."""
    for token in backwards:
        if not isinstance(token, Term) and token != cue.DETERMINER:
            return token == cue.COMMA
    return False


def _first_run(question: list[str]) -> list[Term]:
    """The first terms that follow each other with no cue between them."""
    run: list[Term] = []
    for token in question:
        if isinstance(token, Term):
            run.append(token)
        elif run:
            break
    return run
