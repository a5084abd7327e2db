"""The `recall` scorer's figure for open questions, as LLaVA-Med reports it."""

import re
from collections import Counter

from seqa_core.rows import question_key
from seqa_metrics.normalization import normalize_answer


def token_recall(text: str, reference: str) -> float:
    """The share of the reference's words that the reply has, wherever they stand.

    >>> token_recall("It is not the left lung.", "left kidney")
    0.5
    """
    wanted = _word_counts(reference)
    return (wanted & _word_counts(text)).total() / max(wanted.total(), 1)


def _word_counts(text: str) -> Counter[str]:
    text = re.sub(r"(?i)\bx[- ]ray", "xray", text)
    return Counter(question_key(normalize_answer(text)).split())
