"""Chat models: whatever `AutoModelForImageTextToText` loads."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers import AutoModelForImageTextToText

from seqa_bench.models.huggingface import attention
from seqa_bench.models.huggingface.dialogues import Dialogues, shared_length
from seqa_bench.models.huggingface.generative import GREEDY, AnswerLogits, Encoded, Generative, Images
from seqa_bench.models.huggingface.packing import Ending, Pack
from seqa_bench.models.huggingface.prefixes import Start, encode
from seqa_bench.models.options import THINKING_TOKENS, Options
from seqa_bench.models.saved import SavedModel
from seqa_core.errors import SeqaError
from seqa_core.example import Example
from seqa_core.llm import Reply
from seqa_core.notes import log

PLAIN_BATCH_SIZE = 8
MAX_PACKED_TOKENS = 4096
"""A pack is closed once it has this many tokens, which bounds its memory however long the prefixes are."""
FLOAT32_TOLERANCE = 1e-3
HALF_PRECISION_TOLERANCE = 0.2
"""On the logits of the two paths. In bfloat16, rounding alone moves those of SmolVLM by up to 5%."""
THINK, END_OF_THINKING = "<think>", "</think>"
UNLIKE_QUESTIONS = ("a", "b")
"""What the prompts for these have in common, any prompt about the same images begins with."""


class _Dialogue(NamedTuple):
    """A dialogue's tokens, of which those from `answer_start` to `answer_end` are the ones to learn."""

    text: str
    tokens: list[int]
    answer_start: int
    answer_end: int

    @property
    def answer(self) -> list[int]:
        return self.tokens[self.answer_start : self.answer_end]


class Chat(Generative):
    """Each image and the start of its prompts are read once, and their cache serves all of its questions."""

    loader = AutoModelForImageTextToText
    reads_options = (*Generative.reads_options, "instruction", "thinking", "tiles")

    def __init__(self, saved: SavedModel, options: Options) -> None:
        super().__init__(saved, options)
        if not self.processor.chat_template:
            raise SeqaError(f"{self.name} has no chat template. Evaluate it from Python, as a function.")
        self.dialogues = Dialogues(self.processor, options, self.as_text)
        self.can_pack: bool | None = None
        """Found out on the first example, by comparing its logits with those of the plain path."""
        # Some templates open the reasoning block themselves, and have no switch to close it.
        prompt = self.dialogues.text(Example(("",), "?"))
        self.opens_thinking = prompt.rfind(THINK) > prompt.rfind(END_OF_THINKING)
        if options.max_new_tokens is None and (options.thinking or self.opens_thinking):
            self.token_limit = THINKING_TOKENS

    @property
    def end_tokens(self) -> list[int]:
        ends = self.network.generation_config.eos_token_id
        return [ends] if isinstance(ends, int) else list(ends or ())

    def shares_images(self, example: Example) -> bool:
        if self.can_pack is None:
            self.can_pack = self._packing_agrees(example)
            if not self.can_pack:
                log.info(f"{self.name} cannot share an image among questions, so each row is encoded on its own.")
        return self.can_pack

    def release(self) -> None:
        super().release()
        self.can_pack = None

    @torch.inference_mode()
    def answer(self, examples: Sequence[Example]) -> list[Reply]:
        if self.shares_images(examples[0]):
            decoded = (pack.decode(self.end_tokens, self.token_limit) for pack in self._packs(examples))
            return [self.reply(tokens) for replies in decoded for tokens in replies]
        batches = self.in_batches(examples, min(self.batch_size, PLAIN_BATCH_SIZE))
        return [reply for batch in batches for reply in self.answer_plainly(batch)]

    @torch.inference_mode()
    def answer_plainly(self, examples: Sequence[Example]) -> list[Reply]:
        inputs = self.on_device(self.dialogues.inputs(examples, list(map(self.dialogues.text, examples))))
        tokens = self.network.generate(**inputs, **GREEDY, max_new_tokens=self.token_limit)
        return [self.reply(row) for row in tokens[:, inputs["input_ids"].shape[1] :].tolist()]

    def reply(self, tokens: list[int]) -> Reply:
        reply = super().reply(tokens)
        return reply._replace(text=THINK + reply.text) if self.opens_thinking else reply

    @torch.no_grad()
    def encode(self, images: Images) -> dict[str, Any]:
        example = Example(images, UNLIKE_QUESTIONS[0])
        return encode(
            self.network, self.on_device(self.dialogues.inputs([example], [self.dialogues.text(example)]))
        )._asdict()

    def answer_logits(
        self, forward: Callable[..., Any], examples: Sequence[Example], answers: Sequence[str], encoded: Encoded
    ) -> AnswerLogits:
        dialogues = [self._dialogue(example, answer) for example, answer in zip(examples, answers, strict=True)]
        if self.can_pack:
            logits = self._packed_logits(forward, examples, dialogues, encoded)
        else:
            logits = self._plain_logits(forward, examples, dialogues)
        return AnswerLogits(logits, [dialogue.answer for dialogue in dialogues])

    def _dialogue(self, example: Example, answer: str) -> _Dialogue:
        """The answer runs to its end token. What a template writes after that, the model never has to say."""
        text = self.dialogues.text(example, answer)
        tokens, prompt = self.dialogues.tokens([text, self.dialogues.text(example)])
        start, end_tokens = shared_length([tokens, prompt]), self.end_tokens
        ends = (place + 1 for place in range(start, len(tokens)) if tokens[place] in end_tokens)
        return _Dialogue(text, tokens, start, next(ends, len(tokens)))

    def _packed_logits(
        self, forward: Callable[..., Any], examples: Sequence[Example], dialogues: list[_Dialogue], encoded: Encoded
    ) -> Tensor:
        read = [dialogue.tokens[: dialogue.answer_end - 1] for dialogue in dialogues]
        starts: list[Start] = []
        endings = [Ending(None, tokens) for tokens in read]  # A prompt without images has no prefix.
        for images in dict.fromkeys(example.images for example in examples if example.images):
            rows = [row for row, example in enumerate(examples) if example.images == images]
            start, rests = self._split(images, encoded(images), [read[row] for row in rows])
            for row, rest in zip(rows, rests, strict=True):
                endings[row] = Ending(len(starts), rest)
            starts.append(start)
        return Pack(self.network, starts, endings, forward).logits([len(dialogue.answer) for dialogue in dialogues])

    def _plain_logits(
        self, forward: Callable[..., Any], examples: Sequence[Example], dialogues: list[_Dialogue]
    ) -> Tensor:
        """The library's own padded batch, with an image encoded for each row."""
        inputs = self.on_device(self.dialogues.inputs(examples, [dialogue.text for dialogue in dialogues], "right"))
        precedes_label = torch.zeros_like(inputs["input_ids"], dtype=torch.bool)
        for row, (dialogue, length) in enumerate(zip(dialogues, inputs["attention_mask"].sum(1).tolist(), strict=True)):
            first = length - len(dialogue.tokens) + dialogue.answer_start - 1  # The images' placeholders have grown.
            precedes_label[row, first : first + len(dialogue.answer)] = True
        columns = precedes_label.any(0).nonzero()[:, 0]
        return forward(**inputs, use_cache=False, logits_to_keep=columns).logits[precedes_label[:, columns]]

    def _packs(self, examples: Sequence[Example]) -> Iterator[Pack]:
        starts: list[Start] = []
        endings: list[Ending] = []
        for images, same_images in groupby(examples, key=lambda example: example.images):
            prompts = self.dialogues.tokens(list(map(self.dialogues.text, same_images)))
            start, rests = self._split(images, self.encode(images), prompts)
            for batch in self.in_batches(rests):
                endings += [Ending(len(starts), rest) for rest in batch]
                starts.append(start)
                size = sum(start.length for start in starts) + sum(len(ending.tokens) for ending in endings)
                if len(endings) >= self.batch_size or size >= MAX_PACKED_TOKENS:
                    yield Pack(self.network, starts, endings)
                    starts, endings = [], []
        if endings:
            yield Pack(self.network, starts, endings)

    def _split(
        self, images: Images, encoded: dict[str, Any], prompts: list[list[int]]
    ) -> tuple[Start, list[list[int]]]:
        """What any prompt about these images starts with, and the rest of each of these prompts."""
        unlike = self.dialogues.tokens([self.dialogues.text(Example(images, text)) for text in UNLIKE_QUESTIONS])
        shared = shared_length([*unlike, *prompts])
        return Start(**encoded).without_last(len(unlike[0]) - shared), [prompt[shared:] for prompt in prompts]

    @torch.no_grad()
    def _packing_agrees(self, example: Example) -> bool:
        """Not every architecture can be packed: a recurrent layer, for one, takes no mask."""
        network = self.network
        if network.get_correct_attn_implementation(None) != "sdpa":
            return False
        inputs = self.on_device(self.dialogues.inputs([example], [self.dialogues.text(example)]))
        plain = network(**inputs, logits_to_keep=1).logits[0, -1].float()
        network.set_attn_implementation({"text_config": attention.IMPLEMENTATION})
        prompts = [
            self.dialogues.text(each) for each in (example._replace(question="Is it another question?"), example)
        ]
        try:
            start, (other, own) = self._split(
                example.images, self.encode(example.images), self.dialogues.tokens(prompts)
            )
            packed = Pack(network, [start, start], [Ending(0, other), Ending(1, other), Ending(1, own)]).logits([1] * 3)
        except (AttributeError, IndexError, KeyError, RuntimeError, StopIteration, TypeError, ValueError):
            return False
        tolerance = FLOAT32_TOLERANCE if network.dtype == torch.float32 else HALF_PRECISION_TOLERANCE
        return bool((packed[-1] - plain).norm() <= tolerance * plain.norm())
