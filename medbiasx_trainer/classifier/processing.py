"""From raw images and questions to the model's inputs."""

from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl
import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers
from torch import Tensor
from transformers import AutoProcessor, BatchFeature, PreTrainedTokenizerFast, ProcessorMixin

from medbiasx_trainer.classifier.configuration import MedVqaConfig
from seqa_core.errors import SeqaError
from seqa_core.images import ImageLike, open_image

PAD_ID, UNKNOWN_ID = 0, 1
MAX_QUESTION_TOKENS = 512
TEXTS_AT_ONCE = 4096
"""The tokenizer's own result is large."""


class Tokens:
    """Many texts' tokens end to end, so that one long text pads no other."""

    def __init__(self, ids: Tensor, lengths: Tensor) -> None:
        self.ids, self.lengths, self.starts = ids, lengths, lengths.cumsum(0) - lengths

    def places(self, texts: Tensor) -> Tensor:
        """Where these texts' tokens lie, padded to the longest with places that the attention mask hides."""
        return (self.starts[texts, None] + torch.arange(int(self.lengths[texts].max()))) % len(self.ids)

    def padded(self, texts: Tensor) -> dict[str, Tensor]:
        places = self.places(texts)
        mask = (torch.arange(places.shape[1]) < self.lengths[texts, None]).long()
        return {"input_ids": self.ids[places].long().masked_fill(mask == 0, PAD_ID), "attention_mask": mask}


class MedVqaProcessor(ProcessorMixin):
    """Images are resized whole, never cropped or flipped: a finding may lie at the edge, and sides matter.

    Args:
        image_processor: Resizes and normalises the images.
        tokenizer: The text backbone's, or one that knows train's words.
        **kwargs: As for `transformers.ProcessorMixin`.

    Example:
        `model(**AutoProcessor.from_pretrained("runs/model")("scan.png", "Is there a lesion?"))`
    """

    def __init__(self, image_processor: Any = None, tokenizer: Any = None, **kwargs: Any) -> None:
        super().__init__(image_processor, tokenizer, **kwargs)

    def __call__(
        self, images: ImageLike | Sequence[ImageLike], text: str | Sequence[str], return_tensors: str = "pt"
    ) -> BatchFeature:
        """One image and question, or a list of each. An image is a path or a PIL image."""
        pixels = self.pixels([images] if isinstance(images, ImageLike) else images)
        tokens = self.tokens([text] if isinstance(text, str) else text)
        return BatchFeature(
            {**tokens.padded(torch.arange(len(tokens.lengths))), "pixel_values": pixels}, return_tensors
        )

    def pixels(self, images: Sequence[ImageLike]) -> Tensor:
        return self.image_processor([open_image(image) for image in images], return_tensors="pt")["pixel_values"]

    def tokens(self, questions: Sequence[str] | pl.Series) -> Tokens:
        ids, lengths = list[Tensor](), list[int]()
        for start in range(0, len(questions), TEXTS_AT_ONCE):
            part = list(questions[start : start + TEXTS_AT_ONCE])
            encoded = self.tokenizer(part, return_token_type_ids=False, return_attention_mask=False)["input_ids"]
            for question, tokens in zip(part, encoded, strict=True):
                if not question.strip() or not 0 < len(tokens) <= MAX_QUESTION_TOKENS:
                    raise SeqaError(f"A text must have 1 to {MAX_QUESTION_TOKENS} tokens: {question[:60]!r} does not.")
            ids.append(torch.tensor([token for tokens in encoded for token in tokens], dtype=torch.int32))
            lengths += map(len, encoded)
        return Tokens(torch.cat(ids), torch.tensor(lengths))


def word_tokenizer(questions: Iterable[str]) -> PreTrainedTokenizerFast:
    """A tokenizer that knows the words of these questions."""
    tokenizer = Tokenizer(models.WordLevel(unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    trainer = trainers.WordLevelTrainer(special_tokens=["[PAD]", "[UNK]"], show_progress=False)
    tokenizer.train_from_iterator(questions, trainer)
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="[PAD]", unk_token="[UNK]")


AutoProcessor.register(MedVqaConfig, MedVqaProcessor)
