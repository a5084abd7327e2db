"""The model's configuration."""

from typing import Any, ClassVar

from transformers import AutoConfig, PreTrainedConfig

from seqa_core.errors import SeqaError

FORMAT_VERSION = 2


class MedVqaConfig(PreTrainedConfig):
    """The sizes of a `MedVqaModel`, its answers, and the rule by which it answers.

    Args:
        id2label: The answers.
        vision_config: The image backbone's own config, as a dict.
        language_config: The text backbone's, or `None` for word vectors and a GRU.
        prior: Picks the head that answers: `same`, `balanced`, `reversed` or `average`. Format 1 has none.
        prior_reason: Why training chose that prior.
        trained_priors: The priors whose heads were trained.
        fusion: How question and image join: `glimpse`, `updn`, `san`, `mfb` or `ban`.
        grid_size: Regions along each side of the image.
        glimpses: Attention maps, for every fusion but `updn`.
        vocab_size, word_size: The number and the width of the GRU's word vectors.
        hidden_size: The width of the question vector and of the joint feature.
        dropout, input_dropout: The dropout in the heads, and that on what the encoders give.
        image_noise: In training, how much of another image's features is added to each image's.
        augmentation: In training, how far each image is turned, zoomed and lit anew, from 0 to 1.
        image_mean, image_std: How the pixels were normalised, which augmentation must undo.
        answers_from_question: Whether `seqa` may answer with one of a question's own alternatives.
        format_version: The version of the saved format.

    >>> MedVqaConfig(id2label={0: "no", 1: "yes"}).num_labels
    2
    """

    model_type = "seqa-medvqa"
    keys_to_ignore_at_inference: ClassVar[list[str]] = [
        "logits",
        "swap_logits",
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
    image_noise: float = 0.3
    augmentation: float = 0.0
    answers_from_question: bool = False
    image_mean: list[float] | None = None
    image_std: list[float] | None = None
    prior: str | None = None
    prior_reason: str | None = None
    trained_priors: list[str] | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > FORMAT_VERSION:
            raise SeqaError("This model was saved by a newer release of seqa. Upgrade seqa to open it.")
        super().__post_init__(**kwargs)


AutoConfig.register(MedVqaConfig.model_type, MedVqaConfig)
