"""What BLIP-style and chat models share."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl
import torch
from PIL import Image
from torch import Tensor

from seqa_bench.generation import Options
from seqa_core.images import open_image


class Generative:
    """Greedy answers, one image at a time, with each of its distinct questions asked once."""

    chunk_rows = 1

    def __init__(self, model: Any, processor: Any, options: Options, key: str | None = None) -> None:
        self.model, self.processor, self.options, self.key = model, processor, options, key
        self.tokenizer = processor.tokenizer
        self.greedy = {"max_new_tokens": options.max_new_tokens, "do_sample": False, "num_beams": 1}
        controls = [token for token in self.tokenizer.get_added_vocab() if len(token.strip()) > 2]
        self._controls = re.compile("|".join(map(re.escape, controls)) or "$^")

    def answer_image(self, image: Image.Image, questions: Sequence[str]) -> list[str]:
        """Encodes the image once."""
        raise NotImplementedError

    def answer_plainly(self, images: Sequence[Image.Image], questions: Sequence[str]) -> list[str]:
        """One batch through the library's own `generate`, which encodes an image for each row."""
        raise NotImplementedError

    def training_batch(self, images: Sequence[Image.Image], questions: Sequence[str], answers: Sequence[str]) -> Any:
        """Inputs whose `labels` are the answers' tokens alone."""
        raise NotImplementedError

    @torch.no_grad()
    def answer(self, rows: pl.DataFrame, image_digests: Mapping[str, str]) -> list[str]:
        answers: dict[tuple[str, ...], str] = {}
        for path, questions in rows.group_by("image").agg(pl.col("question").unique(maintain_order=True)).iter_rows():
            replies = self.answer_image(open_image(path), questions)
            answers |= {(path, question): reply for question, reply in zip(questions, replies, strict=True)}
        return [answers[row] for row in rows.select("image", "question").iter_rows()]

    def as_text(self, text: str) -> str:
        """Break up anything that the tokenizer would take for a control token, such as `<image>`."""
        return self._controls.sub(lambda match: f"{match[0][0]} {match[0][1:]}", text)

    def decode(self, tokens: Tensor) -> list[str]:
        return [text.strip() for text in self.tokenizer.batch_decode(tokens, skip_special_tokens=True)]

    def on_device(self, inputs: Any) -> Any:
        return inputs.to(self.model.device, self.model.dtype)

    def batches(self, lengths: Sequence[int], padded: bool) -> list[list[int]]:
        """Row numbers in batches of similar length, or of one length if there must be no padding."""
        sizes, order = torch.tensor(lengths).sort(stable=True)
        runs = [order] if padded else order.split(sizes.unique(return_counts=True)[1].tolist())
        return [batch.tolist() for run in runs for batch in run.split(self.options.batch_size)]
