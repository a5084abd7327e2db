"""The start that all prompts about an image share, up to and including the image's tokens.

The model reads it by its own code, so each family's way of placing an image needs none of ours.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from inspect import signature
from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers import DynamicCache
from transformers.modeling_outputs import BaseModelOutputWithPooling

Layers = list[tuple[Tensor, Tensor]]
"""Each layer's keys and values, of shape (1, heads, tokens, size)."""


class Start(NamedTuple):
    """A prefix before the language model has read it: the processor's tensors, and the vision tower's features."""

    inputs: dict[str, Tensor]
    features: dict[str, Any]

    @property
    def length(self) -> int:
        return self.inputs["input_ids"].shape[1]

    def without_last(self, count: int) -> "Start":
        shape, length = self.inputs["input_ids"].shape, self.length - count
        inputs = {name: value[:, :length] if value.shape == shape else value for name, value in self.inputs.items()}
        return Start(inputs, self.features)


class Prefixes(NamedTuple):
    """Several prefixes' caches end to end. For each prefix: its tokens' places there, and the next token's position."""

    layers: Layers
    places: list[range]
    next_positions: list[int]


@dataclass
class _Features(BaseModelOutputWithPooling):
    deepstack_features: list[Any] | None = None


def encode(network: Any, inputs: Mapping[str, Tensor]) -> Start:
    """Run the vision tower on one prompt's inputs. The pixels are not kept."""
    tower = network.base_model.get_image_features
    output = tower(**{name: inputs[name] for name in signature(tower).parameters if name in inputs}, return_dict=True)
    features = {name: output[name] for name in ("pooler_output", "deepstack_features") if name in output}
    return Start({name: value for name, value in inputs.items() if not name.startswith("pixel_")}, features)


def read_prefixes(network: Any, forward: Callable[..., Any], starts: Sequence[Start]) -> Prefixes:
    """`forward` is the network, or a Trainer's wrapper around it. Starts of one shape are read as one batch."""
    no_logits = torch.zeros(0, dtype=torch.long, device=network.device)
    by_shape = defaultdict(list)
    for number, start in enumerate(starts):
        by_shape[tuple(value.shape for value in start.inputs.values())].append(number)
    parts, places, next_positions, end = [], [range(0)] * len(starts), [0] * len(starts), 0
    for numbers in by_shape.values():
        cache = DynamicCache()
        inputs = _batch([starts[number] for number in numbers])
        forward(**inputs, **cache_arguments(network, cache), logits_to_keep=no_logits)
        parts.append([(_end_to_end(keys), _end_to_end(values)) for keys, values in layers_of(cache)])
        # Qwen-VL counts an image's rows and columns, not its tokens, and keeps the difference.
        shifts = getattr(network.base_model, "rope_deltas", None)
        for row, number in enumerate(numbers):
            length = starts[number].length
            places[number], end = range(end, end + length), end + length
            next_positions[number] = length if shifts is None else length + int(shifts[row])
    return Prefixes(_joined_layers(parts), places, next_positions)


def cache_arguments(network: Any, cache: Any) -> dict[str, Any]:
    """Transformers renamed this argument in 5.24, and vLLM holds many users below that release."""
    name = "cache" if "cache" in signature(type(network).forward).parameters else "past_key_values"
    return {name: cache, "use_cache": True}


def layers_of(cache: Any) -> Layers:
    return [(layer.keys, layer.values) for layer in cache.layers]


def cache_of(layers: Layers) -> Any:
    cache = DynamicCache()
    for index, (keys, values) in enumerate(layers):
        cache.update(keys, values, index)
    return cache


def _batch(starts: Sequence[Start]) -> dict[str, Any]:
    inputs = {name: torch.cat([start.inputs[name] for start in starts]) for name in starts[0].inputs}
    features = _Features(pooler_output=_joined([start.features["pooler_output"] for start in starts]))
    if "deepstack_features" in starts[0].features:  # Qwen3-VL has further features for each of its first layers.
        by_layer = zip(*(start.features["deepstack_features"] for start in starts), strict=True)
        features.deepstack_features = [_joined(layer) for layer in by_layer]
    return inputs | {"mm_encoder_outputs": {"image": features}}


def _joined(features: Sequence[Any]) -> Any:
    """Some families hold their images' features in one tensor, and others in a list."""
    if isinstance(features[0], Tensor):
        return torch.cat(list(features))
    return [image for images in features for image in images]


def _end_to_end(states: Tensor) -> Tensor:
    """From (prefixes, heads, tokens, size) to (1, heads, all tokens, size)."""
    return states.transpose(0, 1).flatten(1, 2)[None]


def _joined_layers(parts: Sequence[Layers]) -> Layers:
    joined = []
    for layer in zip(*parts, strict=True):
        keys, values = zip(*layer, strict=True)
        joined.append((torch.cat(keys, dim=2), torch.cat(values, dim=2)))
    return joined
