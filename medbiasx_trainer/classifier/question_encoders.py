"""Two ways to read a question: a pretrained text model, or the paper's word vectors and GRU."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils import rnn
from transformers import AutoConfig, AutoModel

from medbiasx_trainer.classifier.configuration import MedVqaConfig
from medbiasx_trainer.classifier.fusions.inputs import Question
from medbiasx_trainer.classifier.layers import Pretrained, normed
from medbiasx_trainer.classifier.processing import PAD_ID, UNKNOWN_ID


class TextEncoder(Pretrained):
    """From tokens to a pretrained model's states. These already hold that two wordings mean the same."""

    def __init__(self, text_config: dict[str, Any]) -> None:
        super().__init__()
        self.backbone = AutoModel.from_config(AutoConfig.for_model(**text_config))
        self.size: int = self.backbone.config.hidden_size

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        return normed(self.backbone(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state)


class StateReader(nn.Module):
    """Pools a `TextEncoder`'s states. The maximum keeps the one word, such as a side, that a mean would blur."""

    def __init__(self, config: MedVqaConfig, size: int) -> None:
        super().__init__()
        self.tokens = nn.Linear(size, config.hidden_size)
        self.vector = nn.Sequential(nn.Dropout(config.input_dropout), nn.Linear(config.hidden_size, config.hidden_size))

    def forward(self, states: Tensor, mask: Tensor) -> Question:
        tokens = self.tokens(states.to(self.tokens.weight.dtype))
        strongest = tokens.masked_fill(~mask[..., None], -torch.inf).max(1).values
        return Question(F.gelu(normed(self.vector(strongest))), tokens, mask)


class WordReader(nn.Module):
    def __init__(self, config: MedVqaConfig) -> None:
        super().__init__()
        self.words = nn.Embedding(config.vocab_size, config.word_size, padding_idx=PAD_ID)
        self.gru = nn.GRU(config.word_size, config.hidden_size, batch_first=True)
        self.dropout = config.input_dropout

    def forward(self, input_ids: Tensor, mask: Tensor) -> Question:
        if self.training:  # Teaches the model to read past words that it does not know.
            input_ids = input_ids.masked_fill(torch.rand(mask.shape, device=mask.device) < self.dropout, UNKNOWN_ID)
        words = rnn.pack_padded_sequence(
            self.words(input_ids), mask.sum(1).cpu(), batch_first=True, enforce_sorted=False
        )
        states, last = self.gru(words)
        return Question(last[0], rnn.pad_packed_sequence(states, True, total_length=mask.shape[1])[0], mask)
