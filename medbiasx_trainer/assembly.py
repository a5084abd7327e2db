"""A new model and processor for a training split, and saved ones from a folder."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl
from PIL import Image
from safetensors import SafetensorError
from transformers import AutoImageProcessor, AutoModel, ViTImageProcessorPil

from medbiasx_trainer.arguments import option
from medbiasx_trainer.configuration import MedVqaConfig
from medbiasx_trainer.modeling import MedVqaModel
from medbiasx_trainer.processing import MedVqaProcessor, word_tokenizer
from seqa_core.errors import SeqaError
from seqa_metrics.normalization import normalize_answers


@dataclass
class ModelArguments:
    backbone: str = option("facebook/dinov2-small", "The image backbone: a Hub id or a folder, with safetensors.")
    freeze_backbone: bool = option(True, "Keep the backbone as it is, and cache its features.")
    image_size: int = option(224, "The side, in pixels, to which images are resized.")
    grid_size: int = option(6, "Regions along each side of the image.")
    hidden_size: int = option(256, "Width of the question encoder and the joint feature.")
    word_size: int = option(128, "Width of the word vectors.")
    dropout: float = option(0.3, "Dropout in the answer heads.")
    word_dropout: float = option(0.1, "Share of training words that are hidden.")


def new_model(train: pl.DataFrame, args: ModelArguments) -> tuple[MedVqaModel, MedVqaProcessor]:
    """The words and the answers that the model knows come from `train` alone."""
    try:
        backbone = AutoModel.from_pretrained(args.backbone, use_safetensors=True, dtype="float32")
        statistics = AutoImageProcessor.from_pretrained(args.backbone)
    except (OSError, ValueError) as error:
        raise SeqaError(f"Cannot load the image backbone {args.backbone}: {str(error).splitlines()[0]}") from None
    images = ViTImageProcessorPil(
        size={"height": args.image_size, "width": args.image_size},
        resample=Image.Resampling.BICUBIC,
        image_mean=statistics.image_mean,
        image_std=statistics.image_std,
    )
    tokenizer = word_tokenizer(train["question"].unique().sort())
    config = MedVqaConfig(
        vision_config=backbone.config.to_diff_dict(),
        vocab_size=len(tokenizer),
        pad_token_id=tokenizer.pad_token_id,
        id2label=dict(enumerate(answer_list(train))),
        **{name: value for name, value in vars(args).items() if hasattr(MedVqaConfig, name)},
    )
    model = MedVqaModel(config)
    model.image_encoder.backbone = backbone.requires_grad_(not args.freeze_backbone)
    return model, MedVqaProcessor(images, tokenizer)


def saved_model(folder: str | Path) -> tuple[MedVqaModel, MedVqaProcessor]:
    try:
        return MedVqaModel.from_pretrained(folder, use_safetensors=True), MedVqaProcessor.from_pretrained(folder)
    except (OSError, ValueError, SafetensorError) as error:
        raise SeqaError(f"Cannot load a model from {folder}: {str(error).splitlines()[0]}") from None


def answer_list(train: pl.DataFrame) -> list[str]:
    """Each distinct normalised answer, in its commonest spelling."""
    spellings = train["answer"].value_counts().sort("count", "answer", descending=[True, False])["answer"]
    return sorted(spellings.filter(normalize_answers(spellings).is_first_distinct()))
