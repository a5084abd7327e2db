"""Chat models: whatever `AutoModelForImageTextToText` loads."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import torch
from transformers import AutoModelForImageTextToText

from seqa_bench.models.huggingface.generative import GREEDY, IGNORED_LABEL, Generative
from seqa_bench.models.huggingface.packing import Pack, Prefix, read_prefix
from seqa_bench.models.options import THINKING_TOKENS, Options
from seqa_bench.models.saved import SavedModel
from seqa_core.errors import SeqaError
from seqa_core.example import OPTION_LETTERS, Example
from seqa_core.images import open_image
from seqa_core.llm import Reply
from seqa_core.notes import log

PLAIN_BATCH_SIZE = 8
MAX_PACKED_TOKENS = 4096
"""A pack is decoded once it has cached this many tokens, which bounds its memory however long the prefixes are."""
FLOAT32_TOLERANCE = 1e-3
HALF_PRECISION_TOLERANCE = 0.2
"""On the logits of the two paths. In bfloat16, rounding alone moves those of SmolVLM by up to 5%."""
TILING_SWITCHES = ("do_image_splitting", "crop_to_patches", "do_pan_and_scan")
THINK, END_OF_THINKING = "<think>", "</think>"


class Chat(Generative):
    """Each image and the start of its prompts are read once, and their cache serves all of its questions."""

    loader = AutoModelForImageTextToText
    reads_options = (*Generative.reads_options, "instruction", "thinking", "tiles")

    def __init__(self, saved: SavedModel, options: Options) -> None:
        super().__init__(saved, options)
        if not self.processor.chat_template:
            raise SeqaError(f"{self.name} has no chat template. Evaluate it from Python, as a function.")
        self.can_pack: bool | None = None
        """Found out on the first example, by comparing its logits with those of the plain path."""
        prompt = self._prompt(Example(("",), "?"))
        self.adds_special_tokens = not (self.tokenizer.bos_token and prompt.startswith(self.tokenizer.bos_token))
        # Some templates open the reasoning block themselves, and have no switch to close it.
        self.opens_thinking = prompt.rfind(THINK) > prompt.rfind(END_OF_THINKING)
        if options.max_new_tokens is None and (options.thinking or self.opens_thinking):
            self.token_limit = THINKING_TOKENS

    @property
    def end_tokens(self) -> list[int]:
        ends = self.network.generation_config.eos_token_id
        return [ends] if isinstance(ends, int) else list(ends or ())

    @torch.inference_mode()
    def answer(self, examples: Sequence[Example]) -> list[Reply]:
        if self.can_pack is None:
            self.can_pack = self._packing_agrees(examples[0])
            if not self.can_pack:
                log.info(f"{self.name} cannot share an image among questions, so each row is encoded on its own.")
        if self.can_pack:
            return [self.reply(tokens) for pack in self._packs(examples) for tokens in self._decode(pack)]
        batches = self.in_batches(examples, min(self.batch_size, PLAIN_BATCH_SIZE))
        return [reply for batch in batches for reply in self.answer_plainly(batch)]

    @torch.inference_mode()
    def answer_plainly(self, examples: Sequence[Example]) -> list[Reply]:
        inputs = self.on_device(self._inputs(examples, list(map(self._prompt, examples))))
        tokens = self.network.generate(**inputs, **GREEDY, max_new_tokens=self.token_limit)
        return [self.reply(row) for row in tokens[:, inputs["input_ids"].shape[1] :].tolist()]

    def reply(self, tokens: list[int]) -> Reply:
        reply = super().reply(tokens)
        return reply._replace(text=THINK + reply.text) if self.opens_thinking else reply

    def training_batch(self, examples: Sequence[Example], answers: Sequence[str]) -> Any:
        dialogues = [self._prompt(example, answer) for example, answer in zip(examples, answers, strict=True)]
        inputs = self._inputs(examples, dialogues, padding_side="right")
        labels = torch.full_like(inputs["input_ids"], IGNORED_LABEL)
        for row, (example, dialogue) in enumerate(zip(examples, dialogues, strict=True)):
            whole, question = self._ids([dialogue, self._prompt(example)])
            end = int(inputs["attention_mask"][row].sum())
            start = end - len(whole) + _shared_length([whole, question])
            labels[row, start:end] = inputs["input_ids"][row, start:end]
        return {**inputs, "labels": labels}

    def _prompt(self, example: Example, answer: str | None = None) -> str:
        instruction = self.options.instruction_for(bool(example.options))
        separator = "\n" if example.options else " "
        text = f"{self.as_text(example.text)}{separator}{instruction}".strip()
        images = [{"type": "image"} for _ in example.images]
        turns = [{"role": "user", "content": [*images, {"type": "text", "text": text}]}]
        if answer is not None:
            if answer in example.options:
                answer = OPTION_LETTERS[example.options.index(answer)]
            turns.append({"role": "assistant", "content": [{"type": "text", "text": self.as_text(answer)}]})
        switch = (
            {"enable_thinking": self.options.thinking} if "enable_thinking" in str(self.processor.chat_template) else {}
        )
        return self.processor.apply_chat_template(turns, add_generation_prompt=answer is None, tokenize=False, **switch)

    def _ids(self, prompts: list[str]) -> list[list[int]]:
        """The prompts' tokens, before their images' placeholders are expanded."""
        return self.tokenizer(prompts, add_special_tokens=self.adds_special_tokens)["input_ids"]

    def _inputs(self, examples: Sequence[Example], prompts: list[str], padding_side: str = "left") -> Any:
        settings = {"padding": True, "padding_side": padding_side, "add_special_tokens": self.adds_special_tokens}
        if not self.options.tiles:
            settings |= {name: False for name in TILING_SWITCHES if hasattr(self.processor.image_processor, name)}
        images = [[open_image(path) for path in example.images] for example in examples]
        return self.processor(images=images, text=prompts, return_tensors="pt", **settings)

    def _packs(self, examples: Sequence[Example]) -> Iterator[Pack]:
        pack = Pack(self.network)
        for _, same_images in groupby(examples, key=lambda example: example.images):
            prefix, endings = self._read_prefix(list(same_images))
            for batch in self.in_batches(endings):
                pack.add(prefix, batch)
                if len(pack.seen) >= self.batch_size or len(pack.positions) >= MAX_PACKED_TOKENS:
                    yield pack
                    pack = Pack(self.network)
        if pack.seen:
            yield pack

    def _decode(self, pack: Pack) -> list[list[int]]:
        return pack.decode(self.end_tokens, self.token_limit)

    def _read_prefix(self, examples: Sequence[Example]) -> tuple[Prefix, list[list[int]]]:
        """Read what any prompt about these images starts with. Also returns the rest of each example's prompt."""
        unlike = [examples[0]._replace(question=question) for question in ("a", "b")]
        texts = [self._prompt(example) for example in (*examples, *unlike)]
        prompts = self._ids(texts)
        shared = _shared_length(prompts)
        inputs = self.on_device(self._inputs(examples[:1], texts[:1]))
        whole = inputs["input_ids"]
        length = whole.shape[1] - len(prompts[0]) + shared
        start = {name: value[:, :length] if value.shape == whole.shape else value for name, value in inputs.items()}
        return read_prefix(self.network, start), [prompt[shared:] for prompt in prompts[: len(examples)]]

    def _packing_agrees(self, example: Example) -> bool:
        """Not every architecture can be packed: a recurrent layer, for one, takes no mask."""
        inputs = self.on_device(self._inputs([example], [self._prompt(example)]))
        plain = self.network(**inputs, logits_to_keep=1).logits[0, -1].float()
        try:
            prefix, endings = self._read_prefix([example._replace(question="Is it any other question?"), example])
            pack = Pack(self.network)
            pack.add(prefix, endings)
        except (AttributeError, IndexError, KeyError, RuntimeError, StopIteration, TypeError, ValueError):
            return False
        tolerance = FLOAT32_TOLERANCE if self.network.dtype == torch.float32 else HALF_PRECISION_TOLERANCE
        return bool((pack.logits[0][-1] - plain).norm() <= tolerance * plain.norm())


def _shared_length(prompts: list[list[int]]) -> int:
    for place, tokens in enumerate(zip(*prompts, strict=False)):
        if len(set(tokens)) > 1:
            return place
    return min(map(len, prompts))
