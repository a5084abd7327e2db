"""All that stands between a paraphraser and a dataset: the guard, an NLI model if asked for, and a reviewer's marks."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from seqa_core.rows import question_key
from seqa_datasets.guard.checks import Guard, Verdict
from seqa_datasets.guard.nli import NliCheck
from seqa_datasets.guard.review import Mark, Rejection
from seqa_datasets.paraphrase.interface import Confirmer, Paraphraser, Request, Rewrite

Judged = tuple[Rewrite, Verdict]


class Screened(NamedTuple):
    """A paraphraser's answer to one request."""

    request: Request
    offers: Sequence[Rewrite]
    passing: Iterator[Rewrite]
    """The good offers. Unless doubts must be confirmed, each is checked only when taken, so spare ones cost nothing."""


class Screen:
    """Checks a paraphraser's offers, and collects those that fail in `rejections`.

    Args:
        marks: A reviewer's verdicts, which overrule the guard and the NLI model.
        nli_model: A natural language inference model to use as a second check.
    """

    def __init__(self, marks: Sequence[Mark] = (), nli_model: str | None = None) -> None:
        self.nli = NliCheck(nli_model) if nli_model else None
        self.rejections: list[Rejection] = []
        self.marks: dict[str, dict[str, Mark]] = defaultdict(dict)
        for mark in marks:
            self.marks[question_key(mark.question)][question_key(mark.rewrite)] = mark

    def approved(self, question: str) -> list[Rewrite]:
        """The rewrites of a question that a reviewer marked to keep."""
        return [Rewrite(mark.rewrite, mark.origin) for mark in self._marks_of(question).values() if mark.keep]

    def ask(self, writer: Paraphraser, requests: Sequence[Request]) -> Iterator[Screened]:
        """The writer's offers for each request, and those of them that pass."""
        offered = zip(requests, writer.rewrite(requests), strict=True)
        if not isinstance(writer, Confirmer):
            for request, offers in offered:
                yield Screened(request, offers, self._keep_passing(request, self._with_verdicts(request, offers)))
            return
        pools = [(request, offers, list(self._with_verdicts(request, offers))) for request, offers in offered]
        doubts = [
            (request.question, offer.text)
            for request, _, judged in pools
            for offer, verdict in judged
            if verdict.doubtful
        ]
        confirmed = {pair for pair, is_same in zip(doubts, writer.confirm(doubts), strict=True) if is_same}
        for request, offers, judged in pools:
            settled = [
                (offer, Verdict(True) if (request.question, offer.text) in confirmed else verdict)
                for offer, verdict in judged
            ]
            yield Screened(request, offers, self._keep_passing(request, settled))

    def _marks_of(self, question: str) -> dict[str, Mark]:
        return self.marks.get(question_key(question), {}) if self.marks else {}

    def _with_verdicts(self, request: Request, offers: Sequence[Rewrite]) -> Iterator[Judged]:
        if marks := self._marks_of(request.question):
            offers = [offer for offer in offers if question_key(offer.text) not in marks]
        if not offers:
            return
        guard = Guard(request.question, request.answers)
        pairs = ((request.question, offer.text) for offer in offers)
        contradictions = self.nli(list(pairs)) if self.nli else [False] * len(offers)
        for offer, contradicts in zip(offers, contradictions, strict=True):
            verdict = guard.check(offer.text)
            if contradicts and (verdict.ok or verdict.doubtful):
                verdict = Verdict(False, "NLI model: contradiction")
            yield offer, verdict

    def _keep_passing(self, request: Request, judged: Iterable[Judged]) -> Iterator[Rewrite]:
        for offer, verdict in judged:
            if verdict.ok:
                yield offer
            else:
                self.rejections.append(Rejection(request.question, offer.text, offer.origin, verdict.reason))
