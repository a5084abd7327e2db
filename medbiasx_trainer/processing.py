"""From raw images and questions to the model's inputs."""

from collections.abc import Iterable, Sequence
from typing import Any

from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers
from torch import Tensor
from transformers import AutoProcessor, BatchFeature, PreTrainedTokenizerFast, ProcessorMixin

from medbiasx_trainer.configuration import MedVqaConfig
from seqa_core.errors import SeqaError
from seqa_core.images import ImageLike, open_image

PAD_ID, UNKNOWN_ID = 0, 1
MAX_QUESTION_TOKENS = 512


class MedVqaProcessor(ProcessorMixin):
    """Images are resized whole, never cropped or flipped: a finding may lie at the edge, and sides matter."""

    def __init__(self, image_processor: Any = None, tokenizer: Any = None, **kwargs: Any) -> None:
        super().__init__(image_processor, tokenizer, **kwargs)

    def __call__(
        self, images: ImageLike | Sequence[ImageLike], text: str | Sequence[str], return_tensors: str = "pt"
    ) -> BatchFeature:
        """One image and question, or a list of each. An image is a path or a PIL image."""
        pixels = self.pixels([images] if isinstance(images, ImageLike) else images)
        tokens = self.tokens([text] if isinstance(text, str) else text)
        return BatchFeature({**tokens, "pixel_values": pixels}, return_tensors)

    def pixels(self, images: Sequence[ImageLike]) -> Tensor:
        return self.image_processor([open_image(image) for image in images], return_tensors="pt")["pixel_values"]

    def tokens(self, questions: Sequence[str]) -> dict[str, Tensor]:
        encoded = self.tokenizer(list(questions), return_token_type_ids=False)
        for question, ids in zip(questions, encoded["input_ids"], strict=True):
            if not question.strip() or not 0 < len(ids) <= MAX_QUESTION_TOKENS:
                raise SeqaError(f"A question must have 1 to {MAX_QUESTION_TOKENS} tokens: {question[:60]!r} does not.")
        return dict(self.tokenizer.pad(encoded, padding_side="right", return_tensors="pt"))


def word_tokenizer(questions: Iterable[str]) -> PreTrainedTokenizerFast:
    """A tokenizer that knows the words of these questions."""
    tokenizer = Tokenizer(models.WordLevel(unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    trainer = trainers.WordLevelTrainer(special_tokens=["[PAD]", "[UNK]"], show_progress=False)
    tokenizer.train_from_iterator(questions, trainer)
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="[PAD]", unk_token="[UNK]")


AutoProcessor.register(MedVqaConfig, MedVqaProcessor)
