"""Chat models: whatever `AutoModelForImageTextToText` loads."""

import copy
from collections.abc import Sequence
from typing import Any

import torch
from PIL import Image
from torch import Tensor

from seqa_bench.predictors.generative import Generative
from seqa_core.errors import SeqaError
from seqa_core.notes import log


class Chat(Generative):
    """All prompts about one image start alike, so that start is read once and its cache serves every question."""

    shares_prefix: bool | None = None
    """Found out on the first image, by comparing one question's logits with those of the plain path."""

    def answer_image(self, image: Image.Image, questions: Sequence[str]) -> list[str]:
        if self.shares_prefix is None and len(questions) > 1:
            self.shares_prefix = self._sharing_agrees(image, questions[0])
            if not self.shares_prefix:
                log.info("This model cannot share an image among questions, so each row is encoded on its own.")
        answers: dict[int, str] = {}
        if self.shares_prefix:
            prefix, cache, endings = self._read_prefix(image, questions)
            # Padding would sit between prefix and question, which not every kind of attention allows.
            for batch in self.batches(list(map(len, endings)), padded=False):
                inputs = self._continued(prefix, cache, [endings[row] for row in batch])
                answers |= dict(zip(batch, self._generate(inputs), strict=True))
        else:
            for batch in self.batches(list(map(len, questions)), padded=True):
                replies = self.answer_plainly([image] * len(batch), [questions[row] for row in batch])
                answers |= dict(zip(batch, replies, strict=True))
        return [answers[row] for row in range(len(questions))]

    def answer_plainly(self, images: Sequence[Image.Image], questions: Sequence[str]) -> list[str]:
        return self._generate(self.on_device(self._inputs(images, list(map(self._prompt, questions)), "left")))

    def training_batch(self, images: Sequence[Image.Image], questions: Sequence[str], answers: Sequence[str]) -> Any:
        dialogues = [self._prompt(question, answer) for question, answer in zip(questions, answers, strict=True)]
        inputs = self._inputs(images, dialogues, "right")
        labels = torch.full_like(inputs["input_ids"], -100)
        for row, (question, dialogue) in enumerate(zip(questions, dialogues, strict=True)):
            whole, end = self._ids(dialogue), int(inputs["attention_mask"][row].sum())
            start = end - len(whole) + _shared_length([whole, self._ids(self._prompt(question))])
            labels[row, start:end] = inputs["input_ids"][row, start:end]
        return {**inputs, "labels": labels}

    def _prompt(self, question: str, answer: str | None = None) -> str:
        if not self.processor.chat_template:
            raise SeqaError("This model has no chat template. Evaluate it from Python, as a function.")
        text = f"{self.as_text(question)} {self.options.instruction}".strip()
        turns = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": text}]}]
        if answer is not None:
            turns.append({"role": "assistant", "content": [{"type": "text", "text": self.as_text(answer)}]})
        return self.processor.apply_chat_template(turns, add_generation_prompt=answer is None, tokenize=False)

    def _ids(self, prompt: str) -> list[int]:
        """A prompt's tokens, before its image's placeholder is expanded."""
        return self.tokenizer(prompt, add_special_tokens=False)["input_ids"]

    def _inputs(self, images: Sequence[Image.Image], prompts: list[str], padding_side: str = "left") -> Any:
        has_start = bool(self.tokenizer.bos_token) and prompts[0].startswith(self.tokenizer.bos_token)
        text = {"padding": True, "padding_side": padding_side, "add_special_tokens": not has_start}
        return self.processor(images=[[image] for image in images], text=prompts, return_tensors="pt", **text)

    def _generate(self, inputs: Any) -> list[str]:
        return self.decode(self.model.generate(**inputs, **self.greedy)[:, inputs["input_ids"].shape[1] :])

    def _read_prefix(self, image: Image.Image, questions: Sequence[str]) -> tuple[Tensor, Any, list[list[int]]]:
        """The tokens that all prompts start with, the model's cache of them, and the rest of each prompt."""
        prompts = [self._ids(self._prompt(question)) for question in (*questions, "a", "b")]
        shared = _shared_length(prompts)
        inputs = self.on_device(self._inputs([image], [self._prompt(questions[0])]))
        whole = inputs["input_ids"]
        length = whole.shape[1] - len(prompts[0]) + shared
        inputs = {name: value[:, :length] if value.shape == whole.shape else value for name, value in inputs.items()}
        cache = self.model(**inputs, use_cache=True, logits_to_keep=1).cache
        return inputs["input_ids"], cache, [prompt[shared:] for prompt in prompts[:-2]]

    def _continued(self, prefix: Tensor, cache: Any, endings: list[list[int]]) -> dict[str, Any]:
        cache = copy.deepcopy(cache)
        cache.batch_repeat_interleave(len(endings))
        tokens = torch.cat([prefix.expand(len(endings), -1), prefix.new_tensor(endings)], dim=1)
        return {"input_ids": tokens, "attention_mask": torch.ones_like(tokens), "cache": cache}

    def _sharing_agrees(self, image: Image.Image, question: str) -> bool:
        steps = self.greedy | {"max_new_tokens": 2, "output_logits": True, "return_dict_in_generate": True}
        plain = self.model.generate(**self.on_device(self._inputs([image], [self._prompt(question)])), **steps)
        try:
            prefix, cache, endings = self._read_prefix(image, [question])
            shared = self.model.generate(**self._continued(prefix, cache, endings * 2), **steps)
        except (AttributeError, IndexError, RuntimeError, TypeError, ValueError):  # The model lacks a hook.
            return False
        tolerance = 1e-3 if self.model.dtype == torch.float32 else 5e-2
        pairs = zip(plain.logits, shared.logits, strict=False)
        return all((ours - theirs).abs().max() <= tolerance * theirs.abs().max() for theirs, ours in pairs)


def _shared_length(prompts: list[list[int]]) -> int:
    differing = (place for place, tokens in enumerate(zip(*prompts, strict=False)) if len(set(tokens)) > 1)
    return next(differing, min(map(len, prompts)))
