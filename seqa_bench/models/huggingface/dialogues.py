"""Examples as a chat model's text and tokens."""

from collections.abc import Callable, Sequence
from typing import Any

from seqa_bench.models.options import Options
from seqa_core.example import OPTION_LETTERS, Example
from seqa_core.images import open_image

TILING_SWITCHES = ("do_image_splitting", "crop_to_patches", "do_pan_and_scan")
THINKING_SWITCH = "enable_thinking"


class Dialogues:
    """Applies a processor's chat template. `as_text` keeps a user's words from being read as control tokens."""

    def __init__(self, processor: Any, options: Options, as_text: Callable[[str], str]) -> None:
        self.processor, self.options, self.as_text = processor, options, as_text
        self.can_switch_thinking = THINKING_SWITCH in str(processor.chat_template)
        self.tiling_switches = [name for name in TILING_SWITCHES if hasattr(processor.image_processor, name)]
        first_token = processor.tokenizer.bos_token
        self.adds_special_tokens = not (first_token and self.text(Example(("",), "?")).startswith(first_token))

    def text(self, example: Example, answer: str | None = None) -> str:
        """The prompt that asks for a reply, or with `answer` the whole dialogue."""
        instruction = self.options.instruction_for(bool(example.options))
        separator = "\n" if example.options else " "
        text = f"{self.as_text(example.text)}{separator}{instruction}".strip()
        images = [{"type": "image"} for _ in example.images]
        turns = [{"role": "user", "content": [*images, {"type": "text", "text": text}]}]
        if answer is not None:
            if answer in example.options:
                answer = OPTION_LETTERS[example.options.index(answer)]
            turns.append({"role": "assistant", "content": [{"type": "text", "text": self.as_text(answer)}]})
        switch = {THINKING_SWITCH: self.options.thinking} if self.can_switch_thinking else {}
        return self.processor.apply_chat_template(turns, add_generation_prompt=answer is None, tokenize=False, **switch)

    def tokens(self, texts: Sequence[str]) -> list[list[int]]:
        """The texts' tokens, before their images' placeholders are expanded."""
        return self.processor.tokenizer(list(texts), add_special_tokens=self.adds_special_tokens)["input_ids"]

    def inputs(self, examples: Sequence[Example], texts: Sequence[str], padding_side: str = "left") -> Any:
        """The processor's own batch of these texts, with the examples' images."""
        settings = {"padding": True, "padding_side": padding_side, "add_special_tokens": self.adds_special_tokens}
        if not self.options.tiles:
            settings |= dict.fromkeys(self.tiling_switches, False)
        images = [[open_image(path) for path in example.images] for example in examples]
        return self.processor(images=images if any(images) else None, text=list(texts), return_tensors="pt", **settings)


def shared_length(sequences: Sequence[list[int]]) -> int:
    """How many tokens all of them begin with."""
    for place, tokens in enumerate(zip(*sequences, strict=False)):
        if len(set(tokens)) > 1:
            return place
    return min(map(len, sequences))
