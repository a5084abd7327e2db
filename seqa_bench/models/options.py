"""How models are loaded and asked."""

from dataclasses import dataclass, fields

from seqa_core.errors import SeqaError, unknown

SHORT_ANSWER = "Answer with a single word or a short phrase."
OPTION_LETTER = "Answer with the letter of the right option."
ANSWER_TOKENS = 20
THINKING_TOKENS = 4096
DTYPES = ("auto", "float32", "bfloat16", "float16")


@dataclass(frozen=True)
class Options:
    """How models are loaded and asked. Each kind of model reads only some of these.

    Args:
        instruction: What a chat model or an endpoint is told. By default: to give a short answer, or a letter.
        max_new_tokens: The longest reply. By default 20, or 4,096 for a model that thinks; an endpoint keeps its own.
        thinking: Let a model think before it answers, where its chat template has that switch.
        batch_size: Questions answered at once.
        tiles: Let a model that cuts images into tiles, as SmolVLM and InternVL can, do so.
        dtype: `auto` is the checkpoint's own on a GPU, bfloat16 on a CPU with instructions for it, and else float32.
        device_map: As for `from_pretrained`: `auto` spreads a large model over the GPUs.
        quantization: `4bit` or `8bit`, for bitsandbytes; or any of transformers' quantisation settings, as JSON.
        prior: For a classifier of ours: `same`, `balanced` or `reversed`, in place of the one that it was saved with.
        base_url: An endpoint's server.
        concurrency: An endpoint's requests in flight at once.
        requests_per_minute: The most that an endpoint is sent in any minute. By default 60, unless it is on this
            computer.

    >>> Options(tiles=False).changed()
    ['tiles']
    """

    instruction: str | None = None
    max_new_tokens: int | None = None
    thinking: bool = False
    batch_size: int = 128
    tiles: bool = True
    dtype: str = "auto"
    device_map: str | None = None
    quantization: str | None = None
    prior: str | None = None
    base_url: str | None = None
    concurrency: int = 4
    requests_per_minute: int | None = None

    def __post_init__(self) -> None:
        if self.dtype not in DTYPES:
            raise unknown("dtype", self.dtype, DTYPES)
        if self.batch_size < 1 or (self.max_new_tokens is not None and self.max_new_tokens < 1):
            raise SeqaError("The batch size and the token limit must be at least 1.")

    def changed(self) -> list[str]:
        return [field.name for field in fields(self) if getattr(self, field.name) != field.default]

    def instruction_for(self, has_options: bool) -> str:
        if self.instruction is not None:
            return self.instruction
        return OPTION_LETTER if has_options else SHORT_ANSWER
