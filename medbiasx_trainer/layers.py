"""The weight-normed layers that UpDn is made of."""

from torch import nn
from torch.nn.utils.parametrizations import weight_norm


def linear(inputs: int, outputs: int) -> nn.Module:
    return weight_norm(nn.Linear(inputs, outputs))


def projection(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(linear(inputs, outputs), nn.ReLU())


def classifier(inputs: int, answers: int, dropout: float) -> nn.Sequential:
    return nn.Sequential(projection(inputs, 2 * inputs), nn.Dropout(dropout), linear(2 * inputs, answers))
