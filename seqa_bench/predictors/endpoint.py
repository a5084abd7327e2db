"""A Gemini or OpenAI-compatible endpoint as the model. It gets each image's pixels, and each reply is stored."""

from collections.abc import Mapping

import polars as pl

from seqa_bench.generation import Options
from seqa_core.cache import digest
from seqa_core.llm import Endpoint, Prompt, ReplyStore, Session


class EndpointPredictor:
    key: str | None = None  # The reply store already lets a job go on.
    chunk_rows = 2000

    def __init__(self, endpoint: Endpoint, options: Options) -> None:
        self.session, self.store, self.instruction = Session(endpoint), ReplyStore(), options.instruction

    def answer(self, rows: pl.DataFrame, image_digests: Mapping[str, str]) -> list[str | None]:
        asked = rows.select("image", "question").rows()
        keys = [digest(self.session.endpoint.identity, self.instruction, image_digests[path], q) for path, q in asked]
        stored = self.store.get(keys)
        unpaid = {key: row for key, row in zip(keys, asked, strict=True) if key not in stored}

        def ask(key: str) -> None:
            path, question = unpaid[key]
            self.store.put(
                {key: self.session.ask(Prompt(self.instruction, question, path, temperature=0)).text.strip()}
            )

        self.session.each(ask, list(unpaid), "Asking")
        stored = self.store.get(keys)
        return [stored[key] or None for key in keys]
