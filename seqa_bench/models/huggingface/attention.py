"""Attention for a pack, in which a token sees only its own prompt: about a hundred keys among thousands.

The queries are cut into blocks of neighbours, and each block gathers just the keys that one of its queries sees. The
cost so grows with the number of tokens, where a plain mask's grows with its square.
"""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import AttentionInterface, AttentionMaskInterface

IMPLEMENTATION = "seqa_blocks"
BLOCKS_PER_PROMPT = 2
"""For as many keys as the longest prompt has. Smaller blocks waste fewer products, but gather the prefix more often."""
KERNELS = [SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
"""cuDNN's is left out: it makes a plan for each new shape, and nearly every pack has one."""
_plain_attention = AttentionInterface()["sdpa"]


class Blocks:
    """Which keys each block of queries reads.

    Args:
        sees: For each query, which keys it sees.
        positions: The position of each key in its own prompt. The last keys are the queries' own.
    """

    def __init__(self, sees: Tensor, positions: Tensor) -> None:
        query_count = len(sees)
        wanted_count = math.ceil(BLOCKS_PER_PROMPT * int(sees.any(0).sum()) / int(sees.sum(1).max()))
        self.size = math.ceil(query_count / wanted_count)
        self.queries, self.places = _cut(sees.byte().argmax(1), self.size)
        sees = sees[self.queries]
        is_read = sees.any(1)
        self.keys = is_read.byte().argsort(dim=1, descending=True, stable=True)[:, : int(is_read.sum(1).max())]
        self._sees = sees.gather(2, self.keys[:, None].expand(-1, self.size, -1))
        self._distances = positions[-query_count:][self.queries][:, :, None] - positions[self.keys][:, None]
        self._masks: dict[tuple[Any, ...], Tensor] = {}

    def mask(self, window: int | None, groups: int, like: Tensor) -> Tensor:
        """What to add to the scores, with each block's queries repeated for the `groups` heads that share keys."""
        kind = (window, groups, like.dtype, like.device)
        if kind not in self._masks:
            sees = self._sees if window is None else self._sees & (self._distances < window)
            self._masks[kind] = torch.where(sees, 0, -torch.inf).to(like).repeat(1, groups, 1)[None]
        return self._masks[kind]


def block_attention(
    module: Any, query: Tensor, key: Tensor, value: Tensor, attention_mask: Any, **settings: Any
) -> tuple[Tensor, None]:
    """An attention function as `transformers` calls one. Without `blocks` among the settings, it is the library's."""
    blocks = settings.pop("blocks", None)
    if blocks is None:
        return _plain_attention(module, query, key, value, attention_mask, **settings)
    _, heads, _, head_size = query.shape
    key_heads = key.shape[1]
    groups = heads // key_heads
    # The query heads that share a key head go together, so that no key is repeated for them.
    queries = _gathered(query, blocks.queries).unflatten(0, (key_heads, groups)).transpose(1, 2).flatten(2, 3)
    keys, values = _gathered(key, blocks.keys), _gathered(value, blocks.keys)
    mask = blocks.mask(settings.get("sliding_window"), groups, like=queries)
    scale, dropout = settings.get("scaling") or head_size**-0.5, settings.get("dropout", 0.0)
    if query.device.type == "cpu":  # There, the fused kernel takes two to three times as long at these sizes.
        weights = ((queries * scale) @ keys.mT).add_(mask).softmax(-1)
        attended = F.dropout(weights, dropout).to(values.dtype) @ values
    else:
        with sdpa_kernel(KERNELS):
            attended = F.scaled_dot_product_attention(queries, keys, values, mask, dropout, scale=scale)
    by_query = attended.unflatten(2, (groups, blocks.size)).permute(1, 3, 0, 2, 4)
    return by_query.flatten(0, 1).flatten(1, 2).index_select(0, blocks.places.to(query.device))[None], None


def _cut(first_keys: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """Each block's queries, and each query's place among them all.

    A block holds only neighbours with the same first key, so that it reads one prefix. It is filled up with its last.
    """
    queries: list[int] = []
    places: list[int] = []
    for count in first_keys.unique_consecutive(return_counts=True)[1].tolist():
        own = range(len(places), len(places) + count)
        places += range(len(queries), len(queries) + count)
        queries += [*own, *[own[-1]] * (-count % size)]
    device = first_keys.device
    return torch.tensor(queries, device=device).view(-1, size), torch.tensor(places, device=device)


def _gathered(states: Tensor, places: Tensor) -> Tensor:
    """From (1, heads, tokens, size) to (heads, blocks, places, size)."""
    return states[0].index_select(1, places.flatten().to(states.device)).unflatten(1, places.shape)


AttentionInterface.register(IMPLEMENTATION, block_attention)
AttentionMaskInterface.register(IMPLEMENTATION, AttentionMaskInterface()["sdpa"])
