"""All that stands between a paraphraser and a dataset: the guard, an NLI model if asked for, and a reviewer's marks."""

from collections import defaultdict
from collections.abc import Sequence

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

    def passing(self, request: Request, offers: Sequence[Rewrite]) -> list[Rewrite]:
        if marks := self.marks.get(question_key(request.question)):
            offers = [offer for offer in offers if question_key(offer.text) not in marks]
        reasons = {offer: check_paraphrase(request.question, offer.text, request.answers).reason for offer in offers}
        if self.nli:
            left = [offer for offer, reason in reasons.items() if not reason]
            for offer, contradicts in zip(left, self.nli([(request.question, o.text) for o in left]), strict=True):
                reasons[offer] = "NLI model: contradiction" if contradicts else ""
        self.rejections += [Rejection(request.question, *offer, reason) for offer, reason in reasons.items() if reason]
        return [offer for offer, reason in reasons.items() if not reason]
