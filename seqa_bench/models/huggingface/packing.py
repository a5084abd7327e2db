"""Greedy decoding of many prompts as one sequence, in which each token sees only its own prompt.

The prompts about one image share their start, up to and including the image's tokens, and often their first words.
Whatever they share is computed and cached once. No prompt is padded, so a batch may mix lengths and images.
"""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers import DynamicCache

ENDINGS_PER_PASS = 24
"""Attention within one pass grows with the square of its tokens."""

PRUNE_BELOW = 0.7
"""The cache is cut down once less than this share of it belongs to replies that are still running."""

Layers = list[tuple[Tensor, Tensor]]
"""Each layer's keys and values, of shape (1, heads, tokens, size)."""


class Prefix(NamedTuple):
    """The start that an image's prompts share: its cache, and the position of the token that comes next."""

    layers: Layers
    next_position: int

    @property
    def length(self) -> int:
        return self.layers[0][0].shape[2]


def read_prefix(network: Any, inputs: dict[str, Tensor]) -> Prefix:
    output = network(**inputs, cache=DynamicCache(), use_cache=True, logits_to_keep=1)
    # Qwen-VL counts an image's rows and columns, not its tokens, and keeps the difference.
    shift = getattr(network.base_model, "rope_deltas", None)
    return Prefix(_layers(output.cache), inputs["input_ids"].shape[1] + (0 if shift is None else int(shift)))


class Pack:
    """Prompts that are decoded together. `add` reads some, and `decode` continues them all."""

    def __init__(self, network: Any) -> None:
        self.network = network
        self.parts: list[Layers] = []
        self.positions: list[int] = []
        """The position of each cached token within its own prompt."""
        self.seen: list[list[int]] = []
        """For each prompt, the cached tokens that belong to it."""
        self.logits: list[Tensor] = []

    def add(self, prefix: Prefix, endings: Sequence[Sequence[int]]) -> None:
        """Read the prompts that continue this prefix with each of the endings."""
        prefix_positions = list(range(prefix.next_position - prefix.length, prefix.next_position))
        prefix_places = self._store(prefix.layers, prefix_positions)
        for start in range(0, len(endings), ENDINGS_PER_PASS):
            tokens, depths, paths = _tree(endings[start : start + ENDINGS_PER_PASS])
            sees_prefix = torch.ones(len(tokens), prefix.length, dtype=torch.bool)
            sees = torch.cat([sees_prefix, _ancestors(paths, len(tokens))], dim=1)
            positions = [prefix.next_position + depth for depth in depths]
            cache = _cache(prefix.layers)
            last_tokens = torch.tensor([path[-1] for path in paths], device=self.network.device)
            self.logits.append(self._step(tokens, torch.tensor(prefix_positions + positions), sees, cache, last_tokens))
            new = [(keys[:, :, prefix.length :], values[:, :, prefix.length :]) for keys, values in _layers(cache)]
            places = self._store(new, positions)
            self.seen += [prefix_places + [places[node] for node in path] for path in paths]

    def decode(self, end_tokens: Collection[int], limit: int) -> list[list[int]]:
        """Each prompt's new tokens, in the order in which they were added, up to and including an end token."""
        joined = [zip(*layer, strict=True) for layer in zip(*self.parts, strict=True)]
        cache = _cache([(torch.cat(keys, dim=2), torch.cat(values, dim=2)) for keys, values in joined])
        self.parts.clear()
        positions = torch.tensor(self.positions)
        sees = torch.zeros(len(self.seen), len(positions), dtype=torch.bool)
        for prompt, places in enumerate(self.seen):
            sees[prompt, places] = True
        next_positions = positions[[places[-1] for places in self.seen]] + 1
        replies: list[list[int]] = [[] for _ in self.seen]
        running, logits = list(range(len(replies))), torch.cat(self.logits)
        for length in range(1, limit + 1):
            tokens = logits.argmax(-1).tolist()
            for prompt, token in zip(running, tokens, strict=True):
                replies[prompt].append(token)
            going_on = [row for row, token in enumerate(tokens) if token not in end_tokens]
            if not going_on or length == limit:
                break
            running, tokens = [running[row] for row in going_on], [tokens[row] for row in going_on]
            sees, next_positions = sees[going_on], next_positions[going_on]
            needed = sees.any(0)
            if needed.float().mean() < PRUNE_BELOW:
                cache = _cache([(keys[:, :, needed], values[:, :, needed]) for keys, values in _layers(cache)])
                sees, positions = sees[:, needed], positions[needed]
            sees = torch.cat([sees, torch.eye(len(running), dtype=torch.bool)], dim=1)
            positions = torch.cat([positions, next_positions])
            logits = self._step(tokens, positions, sees, cache, logits_to_keep=0)
            next_positions = next_positions + 1
        return replies

    def _store(self, layers: Layers, positions: list[int]) -> list[int]:
        """Keep a part of the cache, and return its tokens' places in the whole."""
        start = len(self.positions)
        self.parts.append(layers)
        self.positions += positions
        return list(range(start, len(self.positions)))

    def _step(self, tokens: list[int], positions: Tensor, sees: Tensor, cache: Any, logits_to_keep: Any) -> Tensor:
        """`positions` are those of the cached tokens and then of the new ones, and `sees` has a column for each."""
        device, new_positions = self.network.device, positions[-len(tokens) :]
        mask: Any = self._as_mask(sees)
        config = self.network.config.get_text_config()
        if "sliding_attention" in (getattr(config, "layer_types", None) or ()):
            in_window = new_positions[:, None] - positions[None, :] < config.sliding_window
            mask = {"full_attention": mask, "sliding_attention": self._as_mask(sees & in_window)}
        return self.network(
            input_ids=torch.tensor([tokens], device=device),
            position_ids=new_positions[None].to(device),
            attention_mask=mask,
            cache=cache,
            use_cache=True,
            logits_to_keep=logits_to_keep,
        ).logits[0]

    def _as_mask(self, sees: Tensor) -> Tensor:
        dtype = self.network.dtype
        mask = torch.zeros(sees.shape, dtype=dtype).masked_fill(~sees, torch.finfo(dtype).min)
        return mask[None, None].to(self.network.device)


def _tree(endings: Sequence[Sequence[int]]) -> tuple[list[int], list[int], list[list[int]]]:
    """Each node's token and depth, and each ending's path through the nodes. Endings that start alike share nodes."""
    nodes: dict[tuple[int, int], int] = {}
    tokens: list[int] = []
    depths, paths = [], []
    for ending in endings:
        path, parent = [], -1
        for depth, token in enumerate(ending):
            if (parent, token) not in nodes:
                nodes[parent, token] = len(tokens)
                tokens.append(token)
                depths.append(depth)
            parent = nodes[parent, token]
            path.append(parent)
        paths.append(path)
    return tokens, depths, paths


def _ancestors(paths: Sequence[list[int]], count: int) -> Tensor:
    """For each node, which nodes lie on the way to it, itself included."""
    sees = torch.zeros(count, count, dtype=torch.bool)
    for path in map(torch.tensor, paths):
        sees[path[:, None], path[None, :]] = torch.ones(len(path), len(path), dtype=torch.bool).tril()
    return sees


def _layers(cache: Any) -> Layers:
    return [(layer.keys, layer.values) for layer in cache.layers]


def _cache(layers: Layers) -> Any:
    cache = DynamicCache()
    for index, (keys, values) in enumerate(layers):
        cache.update(keys, values, index)
    return cache
