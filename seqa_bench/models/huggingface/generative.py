"""What BLIP-style and chat models share."""

import gc
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import torch
from torch import Tensor

from seqa_bench.models.huggingface.weights import load_network, load_processor, resolved_dtype
from seqa_bench.models.interface import Model
from seqa_bench.models.options import ANSWER_TOKENS, Options
from seqa_bench.models.saved import SavedModel
from seqa_core.example import Example
from seqa_core.llm import Reply
from seqa_core.writes import MANIFEST

GREEDY = {"do_sample": False, "num_beams": 1, "repetition_penalty": 1.0, "no_repeat_ngram_size": 0}

Images = tuple[str, ...]
Encoded = Callable[[Images], dict[str, Any]]
"""Gives what `Generative.encode` does, perhaps from a store."""


class AnswerLogits(NamedTuple):
    """A row of `logits` for each token of each answer, given all that comes before that token."""

    logits: Tensor
    tokens: list[list[int]]

    @property
    def labels(self) -> Tensor:
        labels = [token for answer in self.tokens for token in answer]
        return torch.tensor(labels, dtype=torch.long, device=self.logits.device)

    def split(self, count: int) -> tuple["AnswerLogits", "AnswerLogits"]:
        """The first `count` answers, and the rest."""
        end = sum(map(len, self.tokens[:count]))
        return AnswerLogits(self.logits[:end], self.tokens[:count]), AnswerLogits(
            self.logits[end:], self.tokens[count:]
        )


class Generative(Model):
    """Greedy replies, with each image encoded once. The weights load when the first reply is needed."""

    loader: Any
    reads_options: tuple[str, ...] = ("max_new_tokens", "batch_size", "dtype", "device_map", "quantization")

    def __init__(self, saved: SavedModel, options: Options) -> None:
        self.saved, self.options = saved, options
        self.name, self.batch_size = saved.name, options.batch_size
        self.is_trained_by_seqa = saved.is_adapter and saved.has_file(MANIFEST)
        self.processor = load_processor(saved.base)
        self.tokenizer = self.processor.tokenizer
        self.token_limit = options.max_new_tokens or ANSWER_TOKENS
        shaping = {
            name: getattr(options, name) for name in self.reads_options if name not in ("batch_size", "device_map")
        }
        self.version = [saved.version, saved.base.version, shaping | {"dtype": resolved_dtype(options)}]
        controls = [token for token in self.tokenizer.get_added_vocab() if len(token.strip()) > 2]
        self._control_tokens = re.compile("|".join(map(re.escape, controls)) or "$^")

    @cached_property
    def network(self) -> Any:
        return load_network(self.loader, self.saved, self.options)

    @property
    def end_tokens(self) -> list[int]:
        raise NotImplementedError

    def answer_plainly(self, examples: Sequence[Example]) -> list[Reply]:
        """One batch through the library's own `generate`, which encodes an image for each example."""
        raise NotImplementedError

    def shares_images(self, example: Example) -> bool:
        """Whether the rows of one image can share its tokens in a training batch. It is tried on this example."""
        return False

    def encode(self, images: Images) -> dict[str, Any]:
        """What the frozen vision tower makes of an example's images, as tensors and lists of them."""
        raise NotImplementedError

    def answer_logits(
        self, forward: Callable[..., Any], examples: Sequence[Example], answers: Sequence[str], encoded: Encoded
    ) -> AnswerLogits:
        """The logits to train on. `forward` is the Trainer's wrapper around the network.

        Either all of the examples have images or none has.
        """
        raise NotImplementedError

    def release(self) -> None:
        if vars(self).pop("network", None) is not None:
            gc.collect()

    def as_text(self, text: str) -> str:
        """Break up anything that the tokenizer would take for a control token, such as `<image>`."""
        return self._control_tokens.sub(lambda match: f"{match[0][0]} {match[0][1:]}", text)

    def reply(self, tokens: list[int]) -> Reply:
        """The reply that these new tokens spell. Without an end token, the limit cut it off."""
        end_tokens = self.end_tokens
        end = next((place for place, token in enumerate(tokens) if token in end_tokens), None)
        text = self.tokenizer.decode(tokens[:end], skip_special_tokens=True).strip()
        return Reply(text, "cut off" if end is None else "ok")

    def on_device(self, inputs: Any) -> Any:
        return inputs.to(self.network.device, self.network.dtype)

    def in_batches(self, items: Sequence[Any], size: int | None = None) -> list[Sequence[Any]]:
        size = size or self.batch_size
        return [items[start : start + size] for start in range(0, len(items), size)]
