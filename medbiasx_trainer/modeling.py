"""UpDn over a pretrained image backbone."""

import torch
from torch import Tensor, nn
from transformers import AutoModel, PreTrainedModel

from medbiasx_trainer.configuration import MedVqaConfig
from medbiasx_trainer.heads import AnswerHeads, AnswerOutput
from medbiasx_trainer.image_encoder import ImageEncoder
from medbiasx_trainer.layers import linear, projection
from medbiasx_trainer.processing import PAD_ID, UNKNOWN_ID


class MedVqaModel(PreTrainedModel):
    """A GRU reads the question, which guides attention over image regions; the product of both feeds the heads."""

    config_class = MedVqaConfig
    base_model_prefix = "medvqa"

    def __init__(self, config: MedVqaConfig) -> None:
        super().__init__(config)
        hidden = config.hidden_size
        self.image_encoder = ImageEncoder(config.vision_config or {}, config.grid_size)
        size = self.image_encoder.size
        self.positions = nn.Parameter(0.1 * torch.randn(self.image_encoder.regions, size))
        self.words = nn.Embedding(config.vocab_size, config.word_size, padding_idx=PAD_ID)
        self.gru = nn.GRU(config.word_size, hidden, batch_first=True)
        self.region_keys, self.question_query = projection(size, hidden), projection(hidden, hidden)
        self.attention = linear(hidden, 1)
        self.image_projection, self.question_projection = projection(size, hidden), projection(hidden, hidden)
        self.heads = AnswerHeads(hidden, config.num_labels, config.dropout)
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        """Keep PyTorch's own initial weights. The library's default would undo the weight norms."""

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        pixel_values: Tensor | None = None,
        image_features: Tensor | None = None,
    ) -> AnswerOutput:
        """Give each row's image as `pixel_values`, or as the `image_features` that `image_encoder` made of them."""
        if image_features is None:
            image_features = self.image_encoder(pixel_values)
        regions = nn.functional.layer_norm(image_features.to(self.positions.dtype), self.positions.shape[1:])
        regions = regions + self.positions
        question = self._read(input_ids, attention_mask)
        weights = self.attention(self.region_keys(regions) * self.question_query(question)[:, None]).softmax(1)
        image = self.image_projection((weights * regions).sum(1))
        question = self.question_projection(question)
        return self.heads(image * question, question)

    def _read(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        if self.training:  # Teaches the model to read past words that it does not know.
            dropped = torch.rand(input_ids.shape, device=input_ids.device) < self.config.word_dropout
            input_ids = input_ids.masked_fill(dropped, UNKNOWN_ID)
        states, _ = self.gru(self.words(input_ids))
        return states[torch.arange(len(states)), attention_mask.sum(1) - 1]


AutoModel.register(MedVqaConfig, MedVqaModel)
