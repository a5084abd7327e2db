"""All that stands between a paraphraser and a dataset: the guard, an NLI model if asked for, and a reviewer's marks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from seqa_core.rows import question_key
from seqa_datasets.guard.checks import check_paraphrase
from seqa_datasets.guard.nli import NliCheck
from seqa_datasets.guard.review import Mark, Rejection
from seqa_datasets.paraphrase.interface import Request, Rewrite


class Screen:
    """A mark overrules both checks. What the checks reject is collected in `rejections`."""

    def __init__(self, marks: Sequence[Mark] = (), nli_model: str | None = None) -> None:
        self.nli = NliCheck(nli_model) if nli_model else None
        self.rejections: list[Rejection] = []
        self.marks: dict[str, dict[str, Mark]] = defaultdict(dict)
        for mark in marks:
            self.marks[question_key(mark.question)][question_key(mark.rewrite)] = mark

    def approved(self, question: str) -> list[Rewrite]:
        marks = self.marks.get(question_key(question), {}).values()
        return [Rewrite(mark.rewrite, mark.origin) for mark in marks if mark.keep]

    def passing(self, request: Request, offers: Sequence[Rewrite]) -> Iterator[Rewrite]:
        """Checks each offer as it is asked for, so that spare ones cost nothing."""
        if marks := self.marks.get(question_key(request.question)):
            offers = [offer for offer in offers if question_key(offer.text) not in marks]
        doubted = self.nli([(request.question, offer.text) for offer in offers]) if self.nli else [False] * len(offers)
        for offer, contradicts in zip(offers, doubted, strict=True):
            reason = check_paraphrase(request.question, offer.text, request.answers).reason
            if reason or contradicts:
                self.rejections.append(Rejection(request.question, *offer, reason or "NLI model: contradiction"))
            else:
                yield offer
