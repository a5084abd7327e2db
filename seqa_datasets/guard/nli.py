"""A natural language inference model as a second check."""

from collections.abc import Sequence

from seqa_core.errors import SeqaError, first_line

DEFAULT_MODEL = "cross-encoder/nli-MiniLM2-L6-H768"


class NliCheck:
    """Rejects a rewrite that the model finds contradictory in both directions."""

    def __init__(self, model: str = DEFAULT_MODEL) -> None:
        from transformers import pipeline

        try:
            self.classify = pipeline("text-classification", model, model_kwargs={"use_safetensors": True})
        except (OSError, ValueError) as error:
            raise SeqaError(f"Cannot load the NLI model {model}: {first_line(error)}") from None
        if "contradiction" not in map(str.lower, self.classify.model.config.id2label.values()):
            raise SeqaError(f"{model} is not an NLI model: it has no label 'contradiction'.")

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[bool]:
        """Whether each question and rewrite contradict each other."""
        inputs = [{"text": a, "text_pair": b} for pair in pairs for a, b in (pair, pair[::-1])]
        results = self.classify(inputs, batch_size=64, truncation=True) if inputs else []
        found = [result["label"].lower() == "contradiction" for result in results]
        return [forward and backward for forward, backward in zip(found[::2], found[1::2], strict=True)]
