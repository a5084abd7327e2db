"""BLIP's question-answering models."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import torch
from torch import Tensor
from transformers import BlipForQuestionAnswering

from seqa_bench.models.huggingface.generative import GREEDY, IGNORED_LABEL, Generative
from seqa_core.example import Example
from seqa_core.images import open_image
from seqa_core.llm import Reply

ENCODER_BATCH_SIZE = 32


class Blip(Generative):
    """The steps of the model's own `generate`, with one image's states broadcast over its questions."""

    loader = BlipForQuestionAnswering
    takes_several_images = False

    @property
    def end_tokens(self) -> list[int]:
        return [self.network.config.text_config.sep_token_id]

    @torch.inference_mode()
    def answer(self, examples: Sequence[Example]) -> list[Reply]:
        # The library's decoder attends to padding whatever its mask says, so it gets questions of one length at a time.
        by_length = defaultdict(list)
        for example, states in self._question_states(examples):
            by_length[len(states)].append((example, states))
        replies: dict[Example, Reply] = {}
        for same_length in by_length.values():
            for batch in self.in_batches(same_length):
                asked, questions = zip(*batch, strict=True)
                replies.update(zip(asked, self._decode(torch.stack(questions)), strict=True))
        return [replies[example] for example in examples]

    @torch.inference_mode()
    def answer_plainly(self, examples: Sequence[Example]) -> list[Reply]:
        questions = self._tokens([example.text for example in examples]).to(self.network.device)
        pixels = self.on_device(self._pixels(examples))
        tokens = self.network.generate(**questions, **pixels, **GREEDY, max_new_tokens=self.token_limit)
        return [self.reply(row) for row in tokens[:, 1:].tolist()]

    def training_batch(self, examples: Sequence[Example], answers: Sequence[str]) -> Any:
        replies = self._tokens(answers)
        replies["input_ids"][:, 0] = self.network.config.text_config.bos_token_id
        return {
            **self._tokens([example.text for example in examples]),
            **self._pixels(examples),
            "decoder_input_ids": replies["input_ids"],
            "decoder_attention_mask": replies["attention_mask"],
            "labels": replies["input_ids"].masked_fill(replies["attention_mask"] == 0, IGNORED_LABEL),
        }

    def _question_states(self, examples: Sequence[Example]) -> Iterator[tuple[Example, Tensor]]:
        """Each example with the states of its question's tokens, once they have attended to its image."""
        for _, group in groupby(examples, key=lambda example: example.images):
            same_image = sorted(group, key=lambda example: len(example.text))
            image = self.network.vision_model(**self.on_device(self._pixels(same_image[:1])))[0]
            for batch in self.in_batches(same_image, ENCODER_BATCH_SIZE):
                tokens = self._tokens([example.text for example in batch]).to(self.network.device)
                states = self.network.text_encoder(**tokens, encoder_hidden_states=image)[0]
                for example, row, mask in zip(batch, states, tokens["attention_mask"].bool(), strict=True):
                    yield example, row[mask]

    def _decode(self, question_states: Tensor) -> list[Reply]:
        config, device = self.network.config.text_config, question_states.device
        tokens = self.network.text_decoder.generate(
            input_ids=torch.full((len(question_states), 1), config.bos_token_id, device=device),
            encoder_hidden_states=question_states,
            encoder_attention_mask=torch.ones(question_states.shape[:2], dtype=torch.long, device=device),
            eos_token_id=config.sep_token_id,
            pad_token_id=config.pad_token_id,
            max_new_tokens=self.token_limit,
            **GREEDY,
        )
        return [self.reply(row) for row in tokens[:, 1:].tolist()]

    def _pixels(self, examples: Sequence[Example]) -> Any:
        images = [open_image(example.images[0]) for example in examples]
        return self.processor.image_processor(images, return_tensors="pt")

    def _tokens(self, texts: Sequence[str]) -> Any:
        texts = list(map(self.as_text, texts))
        return self.tokenizer(texts, padding=True, truncation=True, return_token_type_ids=False, return_tensors="pt")
