"""BLIP's question-answering models."""

from collections.abc import Sequence
from typing import Any

import torch
from PIL import Image

from seqa_bench.predictors.generative import Generative


class Blip(Generative):
    def answer_image(self, image: Image.Image, questions: Sequence[str]) -> list[str]:
        """The steps of the model's own `generate`, with one image's states broadcast over a batch of questions."""
        model, config = self.model, self.model.config.text_config
        seen = model.vision_model(**self.on_device(self.processor.image_processor(image, return_tensors="pt")))[0]
        answers: dict[int, str] = {}
        # The library's decoder attends to padding whatever its mask says, so a batch's questions have one length.
        for batch in self.batches(self._tokens(questions)["attention_mask"].sum(1).tolist(), padded=False):
            tokens = self._tokens([questions[row] for row in batch]).to(model.device)
            replies = model.text_decoder.generate(
                input_ids=torch.full((len(batch), 1), config.bos_token_id, device=model.device),
                encoder_hidden_states=model.text_encoder(**tokens, encoder_hidden_states=seen)[0],
                encoder_attention_mask=tokens["attention_mask"],
                eos_token_id=config.sep_token_id,
                pad_token_id=config.pad_token_id,
                **self.greedy,
            )
            answers |= dict(zip(batch, self.decode(replies[:, 1:]), strict=True))
        return [answers[row] for row in range(len(questions))]

    def answer_plainly(self, images: Sequence[Image.Image], questions: Sequence[str]) -> list[str]:
        pixels = self.on_device(self.processor.image_processor(list(images), return_tensors="pt"))
        return self.decode(
            self.model.generate(**self._tokens(questions).to(self.model.device), **pixels, **self.greedy)[:, 1:]
        )

    def training_batch(self, images: Sequence[Image.Image], questions: Sequence[str], answers: Sequence[str]) -> Any:
        replies = self._tokens(answers)
        replies["input_ids"][:, 0] = self.model.config.text_config.bos_token_id
        return {
            **self._tokens(questions),
            **self.processor.image_processor(list(images), return_tensors="pt"),
            "decoder_input_ids": replies["input_ids"],
            "decoder_attention_mask": replies["attention_mask"],
            "labels": replies["input_ids"].masked_fill(replies["attention_mask"] == 0, -100),
        }

    def _tokens(self, texts: Sequence[str]) -> Any:
        texts = list(map(self.as_text, texts))
        return self.tokenizer(texts, padding=True, truncation=True, return_token_type_ids=False, return_tensors="pt")
