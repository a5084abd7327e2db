"""A natural language inference model as a second check."""

from collections.abc import Sequence

from seqa_core.errors import SeqaError, first_line
from seqa_core.quiet import without_loading_bars

DEFAULT_MODEL = "cross-encoder/nli-MiniLM2-L6-H768"
BATCH_SIZE = 64


class NliCheck:
    """Rejects a rewrite that the model finds contradictory in both directions."""

    def __init__(self, model: str = DEFAULT_MODEL) -> None:
        from transformers import logging, pipeline

        try:
            with without_loading_bars(logging):
                self.classify = pipeline("text-classification", model, model_kwargs={"use_safetensors": True})
        except (OSError, ValueError) as error:
            raise SeqaError(f"Cannot load the NLI model {model}: {first_line(error)}") from None
        if "contradiction" not in map(str.lower, self.classify.model.config.id2label.values()):
            raise SeqaError(f"{model} is not an NLI model: it has no label 'contradiction'.")

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[bool]:
        """Whether each question and rewrite contradict each other."""
        inputs = []
        for question, rewrite in pairs:
            inputs += [{"text": question, "text_pair": rewrite}, {"text": rewrite, "text_pair": question}]
        results = self.classify(inputs, batch_size=BATCH_SIZE, truncation=True) if inputs else []
        found = [result["label"].lower() == "contradiction" for result in results]
        return [forward and backward for forward, backward in zip(found[::2], found[1::2], strict=True)]
