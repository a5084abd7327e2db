"""The model's configuration."""

from typing import Any, ClassVar

from transformers import AutoConfig, PreTrainedConfig

from seqa_core.errors import SeqaError

FORMAT_VERSION = 1


class MedVqaConfig(PreTrainedConfig):
    """`id2label` holds the answers. `vision_config` and `language_config` are the backbones' own, as dicts."""

    model_type = "seqa-medvqa"
    keys_to_ignore_at_inference: ClassVar[list[str]] = [
        "logits",
        "question_logits",
        "cosines",
        "features",
        "directions",
        "attention",
    ]

    format_version: int = FORMAT_VERSION
    vision_config: dict[str, Any] | None = None
    language_config: dict[str, Any] | None = None
    fusion: str = "glimpse"
    grid_size: int = 6
    glimpses: int = 2
    vocab_size: int = 2
    word_size: int = 300
    hidden_size: int = 256
    dropout: float = 0.2
    input_dropout: float = 0.1

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > FORMAT_VERSION:
            raise SeqaError("This model was saved by a newer release of seqa. Upgrade seqa to open it.")
        super().__post_init__(**kwargs)


AutoConfig.register(MedVqaConfig.model_type, MedVqaConfig)
