"""The model: pretrained encoders, a fusion, and the answer heads."""

import torch
from torch import Tensor, nn
from transformers import AutoModel, PreTrainedModel

from medbiasx_trainer.configuration import MedVqaConfig
from medbiasx_trainer.fusions import FUSIONS, Regions
from medbiasx_trainer.heads import AnswerHeads, AnswerOutput
from medbiasx_trainer.image_encoder import ImageEncoder
from medbiasx_trainer.question_encoders import StateReader, TextEncoder, WordReader
from seqa_core.errors import choose


class MedVqaModel(PreTrainedModel):
    """Classifies an image and a question into one of `config.id2label`."""

    config_class = MedVqaConfig
    base_model_prefix = "medvqa"

    def __init__(self, config: MedVqaConfig) -> None:
        super().__init__(config)
        self.image_encoder = images = ImageEncoder(config.vision_config or {}, config.grid_size)
        self.text_encoder = text = TextEncoder(config.language_config) if config.language_config else None
        self.reader = StateReader(config, text.size) if text else WordReader(config)
        self.fusion = choose("fusion", config.fusion, FUSIONS)(config, images.regions, images.size)
        self.heads = AnswerHeads(config.hidden_size, config.num_labels, config.dropout, text.size if text else 0)
        self.post_init()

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
        if image_features is None:
            image_features = self.image_encoder(pixel_values)
        if image_index is None:
            image_index = torch.arange(len(image_features), device=image_features.device)
        if question_states is None:
            question_states = self.text_encoder(input_ids, attention_mask) if self.text_encoder else input_ids
        question = self.reader(question_states, attention_mask.bool())
        joint, attention = self.fusion(Regions(image_features.to(question.vector.dtype), image_index), question)
        outputs = self.heads(joint, question.vector)
        outputs["attention"] = attention
        return outputs


AutoModel.register(MedVqaConfig, MedVqaModel)
