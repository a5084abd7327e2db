"""Scores answers by their text, so that the classifier can choose one that train never had."""

import re
from collections.abc import Sequence
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional as F

from medbiasx_trainer.classifier.features import text_vectors
from medbiasx_trainer.classifier.modeling import MedVqaModel
from medbiasx_trainer.classifier.processing import MedVqaProcessor
from seqa_metrics.normalization import normalize_answer
from seqa_metrics.reading.lexicon import Term, tokens
from seqa_metrics.reading.questions import read_question

TEMPERATURE = 0.1
"""A known answer lends a candidate e times less for each such step by which their texts' cosine falls short of 1."""
SURE = 0.5
MAX_ALTERNATIVE_WORDS = 3
_WORD = re.compile(r"[\w-]+")


class Candidates:
    """Chooses among the answers that a row offers. `answers` are those that the model has learned."""

    def __init__(self, model: MedVqaModel, processor: MedVqaProcessor, answers: Sequence[str]) -> None:
        self.model, self.processor, self.answers = model, processor, answers
        self.labels = {normalize_answer(answer): label for label, answer in enumerate(answers)}
        self.vectors: dict[str, Tensor] = {}

    def best(self, probabilities: Tensor, offered: Sequence[str]) -> str | None:
        """The likeliest offered text, given the probability of each learned answer. `None` if it cannot tell."""
        labels = {text: self.labels.get(normalize_answer(text)) for text in offered if text.strip()}
        known = {text: label for text, label in labels.items() if label is not None}
        if len(known) == len(labels) or self.model.text_encoder is None:
            return max(known, key=lambda text: float(probabilities[known[text]]), default=None)
        cosines = self._directions(list(labels)) @ self._learned_directions.T
        return list(labels)[int((((cosines - 1) / TEMPERATURE).exp() @ probabilities).argmax())]

    def from_question(self, probabilities: Tensor, question: str) -> str | None:
        """One of the question's own alternatives, as in "solid or cystic?", where the likeliest answer fits none.

        An answer such as "both" stands if the model is sure of it. Yes and no never answer such a question.
        """
        offered = alternatives(question)
        likeliest = self.answers[int(probabilities.argmax())]
        if not offered or any(_terms(likeliest) & _terms(text) for text in offered):
            return None
        if probabilities.max() >= SURE and normalize_answer(likeliest) not in ("yes", "no"):
            return None
        return self.best(probabilities, offered)

    @cached_property
    def _centre(self) -> Tensor:
        return self._vectors(self.answers).mean(0)

    @cached_property
    def _learned_directions(self) -> Tensor:
        return self._directions(self.answers)

    def _directions(self, texts: Sequence[str]) -> Tensor:
        return F.normalize(self._vectors(texts) - self._centre, dim=-1)

    def _vectors(self, texts: Sequence[str]) -> Tensor:
        new = [text for text in texts if text not in self.vectors]
        if new:
            assert self.model.text_encoder is not None
            vectors = text_vectors(self.model.text_encoder, self.processor.tokens(new)).cpu()
            self.vectors.update(zip(new, vectors, strict=True))
        return torch.stack([self.vectors[text] for text in texts])


def alternatives(question: str) -> list[str]:
    """The choices that a question offers, in its own words.

    >>> alternatives("Is the lesion solid or cystic?"), alternatives("Is there any mass or cyst?")
    (['solid', 'cystic'], [])
    """
    asked = read_question(question)
    if asked.is_polar or not asked.alternatives:
        return []
    words, phrases = _WORD.findall(question), dict[frozenset[Term], str]()
    for length in range(1, MAX_ALTERNATIVE_WORDS + 1):
        for start in range(len(words) - length + 1):
            phrase = " ".join(words[start : start + length])
            phrases.setdefault(_terms(phrase), phrase)
    if len(asked.alternatives) < 2 or not all(choice in phrases for choice in asked.alternatives):
        return []
    return [phrases[choice] for choice in asked.alternatives]


def _terms(text: str) -> frozenset[Term]:
    return frozenset(token for token in tokens(text.lower()) if isinstance(token, Term))
