"""Models saved in format 1, which go on giving the answers that they gave.

Their heads have no swap head, and hold their own rule in three buffers: whether to average the joint and cosine heads,
and else, for each answer, a rival answer and the offset by which the threshold between the two is moved.
"""

from typing import Any

import torch
from torch import Tensor

OWN_RULE = "of its own (an average of heads, or a corrected prior), because it was saved in format 1"


def adapt(heads: Any) -> None:
    """Give an `AnswerHeads` the parts that format 1 saved, and no others."""
    directions = heads.directions
    heads.swap = None
    heads.register_buffer("prior_index", heads.prior_index, persistent=False)
    heads.register_buffer("averages", torch.tensor(False, device=directions.device))
    heads.register_buffer("rivals", torch.arange(len(directions), device=directions.device))
    heads.register_buffer("offsets", torch.zeros(len(directions), device=directions.device))


def adapt_to_saved_weights(heads: Any, state_dict: dict[str, Tensor], prefix: str, *rest: Any) -> None:
    """A `load_state_dict` hook, for a user's own network, which has no config to state its format."""
    if f"{prefix}rivals" in state_dict:
        adapt(heads)


def has_own_rule(heads: Any) -> bool:
    return hasattr(heads, "rivals")


def scores(heads: Any, logits: Tensor, average: Tensor) -> Tensor:
    joint = logits.softmax(-1)
    lead_over_rival = logits - logits[:, heads.rivals] + heads.offsets
    corrected = (joint + joint[:, heads.rivals]) * lead_over_rival.sigmoid()
    return torch.where(heads.averages, average, corrected)
