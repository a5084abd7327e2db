"""BLIP's question-answering models."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import Any

import torch
from torch import Tensor
from transformers import BlipForQuestionAnswering
from transformers.modeling_outputs import BaseModelOutput

from seqa_bench.models.huggingface.generative import GREEDY, AnswerLogits, Encoded, Generative, Images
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

    @torch.no_grad()
    def encode(self, images: Images) -> dict[str, Any]:
        pixels = self.on_device(self._pixels([Example(images, "")]))
        return {"states": self.network.vision_model(**pixels).last_hidden_state}

    def answer_logits(
        self, forward: Callable[..., Any], examples: Sequence[Example], answers: Sequence[str], encoded: Encoded
    ) -> AnswerLogits:
        network = self.network
        if examples[0].images:
            states = torch.cat([encoded(example.images)["states"] for example in examples])
        else:  # BLIP always attends to an image, so it gets one state of zeros.
            size = network.config.vision_config.hidden_size
            states = torch.zeros(len(examples), 1, size, dtype=network.dtype, device=network.device)
        replies = self._tokens(answers).to(network.device)
        replies["input_ids"][:, 0] = network.config.text_config.bos_token_id
        with _taking_states_for_pixels(network) as decoder_outputs:
            forward(
                **self._tokens([example.text for example in examples]).to(network.device),
                pixel_values=states,
                decoder_input_ids=replies["input_ids"],
                decoder_attention_mask=replies["attention_mask"],
            )
        labels, is_label = replies["input_ids"][:, 1:], replies["attention_mask"][:, 1:].bool()
        tokens = [row[kept].tolist() for row, kept in zip(labels, is_label, strict=True)]
        return AnswerLogits(decoder_outputs[0].logits[:, :-1][is_label], tokens)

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


class _EncodedAlready(torch.nn.Module):
    def forward(self, pixel_values: Tensor, **settings: Any) -> BaseModelOutput:
        return BaseModelOutput(last_hidden_state=pixel_values)


@contextmanager
def _taking_states_for_pixels(network: Any) -> Iterator[list[Any]]:
    """BLIP's `forward` takes no encoded images and returns no logits. Here it does, and the list gets the latter."""
    tower, decoder_outputs = network.vision_model, list[Any]()
    network.vision_model = _EncodedAlready()
    try:
        with network.text_decoder.register_forward_hook(lambda module, inputs, output: decoder_outputs.append(output)):
            yield decoder_outputs
    finally:
        network.vision_model = tower
