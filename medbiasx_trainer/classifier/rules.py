"""Which head answers, and why."""

from collections.abc import Collection
from typing import NamedTuple

from seqa_core.errors import SeqaError, choose

HEADS = {
    "same": "the joint head",
    "balanced": "the swap head",
    "reversed": "the cosine head",
    "average": "the authors' average of the joint and cosine heads",
}
"""What the user expects of the answers where the model is used, and the head that then answers."""
_TRAINED_BY = {
    "balanced": "image swaps, which need a swap_weight above 0 and a question type that one answer dominates in train",
    "reversed": "the margin loss of the methods rmlvqa and medbiasx",
    "average": "the margin loss of the methods rmlvqa and medbiasx",
}


class Rule(NamedTuple):
    """A key of `HEADS`, and the reason for it as the end of a sentence."""

    prior: str
    reason: str

    def __str__(self) -> str:
        return f"{self.prior} ({HEADS[self.prior]}), because {self.reason}"


DEFAULT_RULE = Rule("same", "that is the default")


def requested_rule(prior: str, trained_priors: Collection[str]) -> Rule:
    """The rule that the user asks for, unless its head never learned anything."""
    head = choose("prior", prior, HEADS)
    if prior not in trained_priors:
        raise SeqaError(
            f"The prior {prior} answers by {head}, which this model does not train. That takes {_TRAINED_BY[prior]}. "
            f"Choose from: {', '.join(trained_priors)}."
        )
    return Rule(prior, "it was asked for")
