"""How generative models are asked."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    instruction: str = "Answer with a single word or a short phrase."
    max_new_tokens: int = 20
    batch_size: int = 32
    tiles: bool = True
    """Whether a model that cuts images into tiles, as SmolVLM does, may do so."""
