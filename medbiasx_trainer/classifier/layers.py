"""Small layers that several parts of the model use."""

from typing import Any

from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.parametrizations import weight_norm


def linear(inputs: int, outputs: int) -> nn.Module:
    return weight_norm(nn.Linear(inputs, outputs))


def projection(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(linear(inputs, outputs), nn.ReLU())


def normed(values: Tensor) -> Tensor:
    return F.layer_norm(values, values.shape[-1:])


class Pretrained(nn.Module):
    """Holds a Hub `backbone`. While that is frozen it stays in evaluation mode, and its outputs can be reused."""

    backbone: Any

    @property
    def frozen(self) -> bool:
        return not next(self.parameters()).requires_grad

    def train(self, mode: bool = True) -> "Pretrained":
        mode = mode and not self.frozen
        return super().train(mode) if mode != self.training else self
