"""A new model and processor for a training split, and saved ones from a folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
import torch
from PIL import Image
from safetensors import SafetensorError
from torch.nn import functional as F
from transformers import AutoImageProcessor, AutoModel, AutoTokenizer, ViTImageProcessorPil

from medbiasx_trainer.arguments import check_counts, option
from medbiasx_trainer.classifier.configuration import MedVqaConfig
from medbiasx_trainer.classifier.features import text_vectors
from medbiasx_trainer.classifier.fusions import FUSIONS
from medbiasx_trainer.classifier.modeling import MedVqaModel
from medbiasx_trainer.classifier.processing import MedVqaProcessor, word_tokenizer
from medbiasx_trainer.loop.columns import answer_list
from seqa_core.errors import SeqaError, choose, first_line
from seqa_core.quiet import only_slow_weight_bars


@dataclass
class ModelArguments:
    backbone: str = option("facebook/dinov2-small", "The image backbone: a Hub id or a folder, with safetensors.")
    text_backbone: str = option("sentence-transformers/all-MiniLM-L6-v2", "The text backbone, or none for a GRU.")
    freeze_backbone: bool = option(True, "Keep the image backbone as it is, and cache its features.")
    freeze_text_backbone: bool = option(True, "Keep the text backbone as it is, and encode each question once.")
    word_vectors: str | None = option(None, "A GloVe text file, from which the GRU's word vectors start.")
    fusion: str = option(MedVqaConfig.fusion, "How question and image join: glimpse, updn, san, mfb or ban.")
    image_size: int = option(224, "The side, in pixels, to which images are resized.")
    grid_size: int = option(MedVqaConfig.grid_size, "Regions along each side of the image.")
    glimpses: int = option(MedVqaConfig.glimpses, "Attention maps, for every fusion but updn.")
    hidden_size: int = option(MedVqaConfig.hidden_size, "Width of the question vector and the joint feature.")
    word_size: int = option(MedVqaConfig.word_size, "Width of the GRU's word vectors.")
    dropout: float = option(MedVqaConfig.dropout, "Dropout in the joint head.")
    input_dropout: float = option(MedVqaConfig.input_dropout, "Dropout on what the encoders give.")
    image_noise: float = option(MedVqaConfig.image_noise, "In training, how much of another image is added to each.")
    augmentation: float = option(0.0, "In training, how far each image is turned, zoomed and lit anew, from 0 to 1.")
    answers_from_question: bool = option(False, "Let the model pick a question's own alternative that train lacks.")

    def __post_init__(self) -> None:
        choose("fusion", self.fusion, FUSIONS)
        check_counts(self, ("image_size", "grid_size", "glimpses", "hidden_size", "word_size"))
        for name in ("dropout", "input_dropout", "image_noise"):
            if not 0 <= getattr(self, name) < 1:
                raise SeqaError(f"The setting {name} must be at least 0 and below 1, not {getattr(self, name)}.")
        if not 0 <= self.augmentation <= 1:
            raise SeqaError(f"The setting augmentation must be from 0 to 1, not {self.augmentation}.")

    def ignored_settings(self) -> dict[str, str]:
        """The settings that would change nothing in this model, each with the reason."""
        if self.text_backbone == "none":
            ignored = dict.fromkeys(("freeze_text_backbone", "answers_from_question"), "there is no text backbone")
        else:
            ignored = dict.fromkeys(("word_vectors", "word_size"), "it needs text_backbone=none")
        if self.fusion == "updn":
            ignored["glimpses"] = "the fusion updn has one attention map"
        if self.freeze_backbone:
            ignored["augmentation"] = "a frozen backbone sees each image once, so it needs freeze_backbone=false"
        if self.freeze_backbone and self.freeze_text_backbone:
            ignored |= dict.fromkeys(("encoder_learning_rate", "encoder_rate_decay"), "the encoders are frozen")
        return ignored


def new_model(train: pl.DataFrame, args: ModelArguments) -> tuple[MedVqaModel, MedVqaProcessor]:
    """The answers, and any words that the model must learn, come from `train` alone."""
    vision, statistics = _backbone(args.backbone, AutoImageProcessor)
    vision = getattr(vision, "vision_model", vision)  # SigLIP and CLIP come with a text tower.
    images = ViTImageProcessorPil(
        size={"height": args.image_size, "width": args.image_size},
        resample=Image.Resampling.BICUBIC,
        image_mean=statistics.image_mean,
        image_std=statistics.image_std,
    )
    if args.text_backbone == "none":
        text, tokenizer = None, word_tokenizer(train["question"].unique().sort())
    else:
        text, tokenizer = _backbone(args.text_backbone, AutoTokenizer)
    answers = answer_list(train)
    config = MedVqaConfig(
        vision_config=_portable(vision),
        language_config=text and _portable(text),
        vocab_size=len(tokenizer),
        pad_token_id=tokenizer.pad_token_id,
        image_mean=list(statistics.image_mean),
        image_std=list(statistics.image_std),
        id2label=dict(enumerate(answers)),
        **{name: value for name, value in vars(args).items() if hasattr(MedVqaConfig, name)},
    )
    model, processor = MedVqaModel(config), MedVqaProcessor(images, tokenizer)
    model.image_encoder.backbone = vision.requires_grad_(not args.freeze_backbone)
    if model.text_encoder:
        model.text_encoder.backbone = text.requires_grad_(not args.freeze_text_backbone)  # type: ignore[union-attr]
        vectors = text_vectors(model.text_encoder, processor.tokens(answers))
        model.heads.answer_vectors.copy_(F.normalize(vectors - vectors.mean(0), dim=-1))
    elif args.word_vectors:
        _load_word_vectors(Path(args.word_vectors), tokenizer.get_vocab(), model.get_parameter("reader.words.weight"))
    return model.eval(), processor


@only_slow_weight_bars()
def _backbone(name: str, preprocessor: Any) -> tuple[Any, Any]:
    try:
        backbone = AutoModel.from_pretrained(name, use_safetensors=True, use_kernels=False, dtype="float32")
        return backbone, preprocessor.from_pretrained(name)
    except (OSError, ValueError) as error:
        raise SeqaError(f"Cannot load the backbone {name}: {first_line(error)}") from None


def _portable(backbone: Any) -> dict[str, Any]:
    return {name: value for name, value in backbone.config.to_diff_dict().items() if name != "_name_or_path"}


@torch.no_grad()
def _load_word_vectors(path: Path, vocabulary: dict[str, int], table: torch.Tensor) -> None:
    with path.open(encoding="utf-8") as lines:
        for word, *values in (line.rstrip().split(" ") for line in lines):
            if word in vocabulary and len(values) == table.shape[1]:
                table[vocabulary.pop(word)] = torch.tensor(list(map(float, values)))
    if len(vocabulary) == len(table):
        raise SeqaError(f"{path} has no vector of {table.shape[1]} numbers for any training word. Set word_size.")


@only_slow_weight_bars()
def saved_model(folder: str | Path) -> tuple[MedVqaModel, MedVqaProcessor]:
    try:
        model = MedVqaModel.from_pretrained(folder, use_safetensors=True, use_kernels=False)
        return model, MedVqaProcessor.from_pretrained(folder)
    except (OSError, ValueError, SafetensorError) as error:
        raise SeqaError(f"Cannot load a model from {folder}: {first_line(error)}") from None
