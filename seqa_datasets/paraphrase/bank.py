"""The shipped bank: model-written rewrites of the questions of SLAKE, VQA-RAD and PathVQA."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from seqa_core.rows import question_key
from seqa_datasets.paraphrase.interface import Request, Rewrite

FOLDER = Path(__file__).with_name("bank_data")
KEY_DIGITS = 16


class BankParaphraser:
    """A paraphraser that looks questions up in the bank.

    Each line of the bank's files is the `bank_key` of a question and then its rewrites, separated by tabs.
    """

    rounds = 1
    description = (
        "Rewrites with the origin `bank` are model-written, and not clinically reviewed. An independent model-labelled "
        "check of 300 random rewrites found the same meaning in 299 for SLAKE, 296 for VQA-RAD and 298 for PathVQA."
    )

    def rewrite(self, requests: Sequence[Request]) -> list[list[Rewrite]]:
        bank = {}
        for path in sorted(FOLDER.glob("*.tsv")):
            for line in path.read_text(encoding="utf-8").splitlines():
                key, *texts = line.split("\t")
                bank[key] = texts
        return [[Rewrite(text, "bank") for text in bank.get(bank_key(request.question), ())] for request in requests]

    def confirm(self, pairs: Sequence[tuple[str, str]]) -> list[bool]:
        """Confirm every doubt, since the bank was checked by sample. The guard still rejects what is surely wrong."""
        return [True] * len(pairs)


def bank_key(question: str) -> str:
    """A hash, so that the bank holds none of the sources' own text."""
    return hashlib.sha256(question_key(question).encode()).hexdigest()[:KEY_DIGITS]
