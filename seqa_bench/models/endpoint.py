"""A Gemini or OpenAI-compatible endpoint as the model. It is sent the images' pixels and the questions."""

from collections.abc import Sequence
from typing import Any

from seqa_bench.models.interface import Deliver, Model
from seqa_bench.models.options import Options
from seqa_core.example import Example
from seqa_core.llm import Endpoint, Prompt, Reply, Session


class EndpointModel(Model):
    """Requests go in the order of their images, each with its image first, so a server can reuse its prefix cache."""

    samples = True  # Some models reject a temperature, and others ignore it.
    reads_options = ("instruction", "max_new_tokens", "base_url", "concurrency", "requests_per_minute")

    def __init__(self, endpoint: Endpoint, options: Options) -> None:
        self.name = f"{endpoint.provider}:{endpoint.name}"
        self.session, self.options = Session(endpoint), options

    def answer(self, examples: Sequence[Example]) -> list[Reply]:
        replies: dict[Example, Reply] = {}
        self.answer_all(examples, replies.update)
        return [replies[example] for example in examples]

    def answer_all(self, examples: Sequence[Example], deliver: Deliver) -> None:
        def ask(example: Example) -> None:
            instruction = self.options.instruction_for(bool(example.options))
            first, *more = example.images
            limit = self.options.max_new_tokens
            prompt = Prompt(instruction, example.text, first, temperature=0, max_tokens=limit, more_images=tuple(more))
            reply = self.session.ask(prompt)
            deliver({example: reply._replace(text=reply.text.strip())})

        self.session.each(ask, examples, f"Asking {self.name}")

    def request_identity(self, example: Example) -> tuple[Any, ...]:
        identity = self.session.endpoint.identity, self.options.instruction_for(bool(example.options))
        return identity if self.options.max_new_tokens is None else (*identity, self.options.max_new_tokens)
