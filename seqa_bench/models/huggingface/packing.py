"""Many prompts as one sequence, in which each token sees only its own prompt. It serves decoding and training alike.

The prompts about one image share their prefix, and often their first words. Whatever they share is computed once. No
prompt is padded, so a pack may mix lengths and images.
"""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from seqa_bench.models.huggingface.attention import Blocks
from seqa_bench.models.huggingface.prefixes import Start, cache_arguments, cache_of, layers_of, read_prefixes

PRUNE_BELOW = 0.7
"""The cache is cut down once less than this share of it belongs to replies that are still running."""


class Ending(NamedTuple):
    """The rest of a prompt: the number of the start that it continues, if it has one, and its tokens."""

    start: int | None
    tokens: list[int]


class Pack:
    """Prompts that go through the model together. Call either `logits` or `decode`, once.

    Args:
        network: A chat model whose language layers use `block_attention`.
        starts: The prefixes.
        endings: One for each prompt.
        forward: A Trainer's wrapper around the network, to call in its place.
    """

    def __init__(
        self,
        network: Any,
        starts: Sequence[Start],
        endings: Sequence[Ending],
        forward: Callable[..., Any] | None = None,
    ) -> None:
        self.network, self.forward, self.device = network, forward or network, network.device
        prefixes = read_prefixes(network, self.forward, starts)
        self.cache = cache_of(prefixes.layers)
        self.tree = tree = _Tree(endings)
        cached = sum(map(len, prefixes.places))
        positions = torch.zeros(cached + len(tree.tokens), dtype=torch.long)
        belongs = torch.zeros(len(endings), len(positions), dtype=torch.bool)
        for prompt, (ending, path) in enumerate(zip(endings, tree.paths, strict=True)):
            places, first_position = [cached + node for node in path], 0
            if ending.start is not None:
                prefix = prefixes.places[ending.start]
                places, first_position = [*prefix, *places], prefixes.next_positions[ending.start] - len(prefix)
            own = torch.tensor(places)
            belongs[prompt, own] = True
            positions[own] = torch.arange(first_position, first_position + len(own))
        self.positions = positions.to(self.device)
        """The position of each token within its own prompt."""
        self.belongs = belongs.to(self.device)
        """For each prompt, which tokens are its own."""

    def logits(self, counts: Sequence[int]) -> Tensor:
        """The logits after each of the last `count` tokens of each prompt, in the order of the prompts."""
        kept = [node for path, count in zip(self.tree.paths, counts, strict=True) for node in path[-count:]]
        own_positions = self.positions[-len(self.tree.tokens) :]
        sees = self.belongs[self.tree.prompts] & (self.positions <= own_positions[:, None])
        return self._step(self.tree.tokens, sees, logits_to_keep=torch.tensor(kept, device=self.device))

    def decode(self, end_tokens: Collection[int], limit: int) -> list[list[int]]:
        """Each prompt's greedy continuation, up to and including an end token."""
        replies: list[list[int]] = [[] for _ in self.belongs]
        running, logits = list(range(len(replies))), self.logits([1] * len(replies))
        for length in range(1, limit + 1):
            tokens = logits.max(-1).indices.tolist()  # In bfloat16 on a CPU, `argmax` takes six times as long.
            for prompt, token in zip(running, tokens, strict=True):
                replies[prompt].append(token)
            going_on = [row for row, token in enumerate(tokens) if token not in end_tokens]
            if not going_on or length == limit:
                break
            running = [running[row] for row in going_on]
            self._keep_prompts(going_on)
            logits = self._continue([tokens[row] for row in going_on])
        return replies

    def _keep_prompts(self, prompts: list[int]) -> None:
        self.belongs = self.belongs[prompts]
        needed = self.belongs.any(0).nonzero()[:, 0]
        if len(needed) < PRUNE_BELOW * len(self.positions):
            self.belongs, self.positions = self.belongs[:, needed], self.positions[needed]
            layers = [[part.index_select(2, needed.to(part.device)) for part in pair] for pair in layers_of(self.cache)]
            self.cache = cache_of([(keys, values) for keys, values in layers])

    def _continue(self, tokens: list[int]) -> Tensor:
        """Add one token to each prompt, and return the logits after them."""
        last_positions = self.positions.masked_fill(~self.belongs, 0).amax(1)
        self.positions = torch.cat([self.positions, last_positions + 1])
        self.belongs = torch.cat([self.belongs, torch.eye(len(tokens), dtype=torch.bool, device=self.device)], dim=1)
        return self._step(tokens, self.belongs, logits_to_keep=0)

    def _step(self, tokens: list[int], sees: Tensor, logits_to_keep: Any) -> Tensor:
        """Read new tokens, whose positions are the last ones. `sees` has a row for each."""
        # A mask of four dimensions keeps the library from building one. If a model heeds it, and not our blocks, its
        # logits are not numbers, so the mistake cannot pass for an answer.
        unused_mask = torch.full((1, 1, 1, 1), torch.nan, device=self.device)
        return self.forward(
            input_ids=torch.tensor([tokens], device=self.device),
            position_ids=self.positions[None, -len(tokens) :],
            attention_mask=unused_mask,
            blocks=Blocks(sees, self.positions),
            **cache_arguments(self.network, self.cache),
            logits_to_keep=logits_to_keep,
        ).logits[0]


class _Tree:
    """Endings that begin alike share their nodes. Nodes are numbered so that those of one branch lie side by side."""

    def __init__(self, endings: Sequence[Ending]) -> None:
        self.tokens: list[int] = []
        self.prompts: list[int] = []
        """For each node, one of the prompts that pass through it."""
        self.paths: list[list[int]] = [[] for _ in endings]
        """For each prompt, its nodes."""
        nodes: dict[tuple[int | None, int | None, int], int] = {}
        in_order = sorted(enumerate(endings), key=lambda item: (item[1].start or 0, item[1].tokens))
        for prompt, (start, tokens) in in_order:
            parent = None
            for token in tokens:
                if (start, parent, token) not in nodes:
                    nodes[start, parent, token] = len(self.tokens)
                    self.tokens.append(token)
                    self.prompts.append(prompt)
                parent = nodes[start, parent, token]
                self.paths[prompt].append(parent)
