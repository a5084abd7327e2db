"""The model: pretrained encoders, a fusion, and the answer heads."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn
from transformers import AutoModel, PreTrainedModel

from medbiasx_trainer.classifier import format1
from medbiasx_trainer.classifier.augmentation import random_views
from medbiasx_trainer.classifier.configuration import MedVqaConfig
from medbiasx_trainer.classifier.fusions import FUSIONS
from medbiasx_trainer.classifier.fusions.inputs import Regions
from medbiasx_trainer.classifier.heads import AnswerHeads, AnswerOutput
from medbiasx_trainer.classifier.image_encoder import ImageEncoder
from medbiasx_trainer.classifier.layers import Pretrained
from medbiasx_trainer.classifier.question_encoders import StateReader, TextEncoder, WordReader
from medbiasx_trainer.classifier.rules import DEFAULT_RULE, Rule, requested_rule
from seqa_core.errors import choose


class MedVqaModel(PreTrainedModel):
    """Classifies an image and a question into one of `config.id2label`.

    Args:
        config: A `MedVqaConfig`.

    Example:
        model, processor = AutoModel.from_pretrained(folder), AutoProcessor.from_pretrained(folder)
        model.use_prior("balanced")
        model(**processor("scan.png", "Is there a lesion?")).scores
    """

    config_class = MedVqaConfig
    base_model_prefix = "medvqa"
    skips_frozen_encoders = False
    """Whether `parameters` leaves them out. The Trainer asks for that, as it walks the parameters twice in a step."""

    def __init__(self, config: MedVqaConfig) -> None:
        super().__init__(config)
        self.image_encoder = images = ImageEncoder(config.vision_config or {}, config.grid_size)
        self.text_encoder = text = TextEncoder(config.language_config) if config.language_config else None
        self.reader = StateReader(config, text.size) if text else WordReader(config)
        self.fusion = choose("fusion", config.fusion, FUSIONS)(config, images.regions, images.size)
        self.heads = AnswerHeads(config.hidden_size, config.num_labels, config.dropout, text.size if text else 0)
        if config.format_version == 1:
            format1.adapt(self.heads)
        self.post_init()

    @property
    def rule(self) -> str:
        """Which head answers and why, in words."""
        if self.config.prior is None:
            return format1.OWN_RULE if self.config.format_version == 1 else str(DEFAULT_RULE)
        return str(Rule(self.config.prior, self.config.prior_reason or "the config says so"))

    def use_prior(self, prior: str) -> None:
        """Answer by the head for this prior: `same`, `balanced`, `reversed` or `average`."""
        trained_priors = self.config.trained_priors or [DEFAULT_RULE.prior]
        self.config.prior, self.config.prior_reason = requested_rule(prior, trained_priors)

    def parameters(self, recurse: bool = True) -> Iterator[nn.Parameter]:
        if not (self.skips_frozen_encoders and recurse):
            yield from super().parameters(recurse)
            return
        for part in self.children():
            if not (isinstance(part, Pretrained) and part.frozen):
                yield from part.parameters()

    def _init_weights(self, module: nn.Module) -> None:
        """Keep PyTorch's own initial weights. The library's default would undo the weight norms."""

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        pixel_values: Tensor | None = None,
        image_features: Tensor | None = None,
        image_index: Tensor | None = None,
        question_states: Tensor | None = None,
    ) -> AnswerOutput:
        """`image_features` and `question_states` are the encoders' outputs, if known.

        With `image_index`, each image is given once and the index holds each row's; without, there is one for each row.
        """
        config = self.config
        if pixel_values is not None and self.training and config.augmentation:
            pixel_values = random_views(pixel_values, config.image_mean, config.image_std, config.augmentation)
        if image_features is None:
            image_features = self.image_encoder(pixel_values)
        if image_index is None:
            image_index = torch.arange(len(image_features), device=image_features.device)
        if question_states is None:
            question_states = self.text_encoder(input_ids, attention_mask) if self.text_encoder else input_ids
        question = self.reader(question_states, attention_mask.bool())
        image_features = image_features.to(question.vector.dtype)
        if self.training and config.image_noise:
            image_features = _with_noise(image_features, config.image_noise)
        joint, attention = self.fusion(Regions(image_features, image_index), question)
        outputs = self.heads(joint, question.vector, config.prior)
        outputs["attention"] = attention
        return outputs


@torch.compiler.disable  # Compiling fails on an index that is a random permutation.
def _with_noise(features: Tensor, strength: float) -> Tensor:
    """Add to each image a share of what sets another apart, so that the model cannot learn its images by heart."""
    others = features[torch.randperm(len(features), device=features.device)]
    return features + strength * (others - features.mean(0))


AutoModel.register(MedVqaConfig, MedVqaModel)
