"""Learning rates for pretrained encoders, which the heads' rate would wreck."""

from collections import defaultdict

import torch
from torch import nn

from medbiasx_trainer.classifier.layers import Pretrained


def slow_down_encoders(optimizer: torch.optim.Optimizer, model: nn.Module, rate: float, decay: float) -> None:
    """Give the top block of each encoder this rate, and each block below it `decay` times that of the one above."""
    depths: dict[nn.Parameter, int] = {}
    for module in model.modules():
        if isinstance(module, Pretrained):
            depths |= _blocks_above(module.backbone)
    for group in list(optimizer.param_groups):
        by_rate = defaultdict(list)
        for parameter in group["params"]:
            if parameter in depths:
                by_rate[rate * decay ** depths[parameter]].append(parameter)
        group["params"] = [parameter for parameter in group["params"] if parameter not in depths]
        for own_rate, parameters in by_rate.items():
            optimizer.add_param_group({**group, "params": parameters, "lr": own_rate})


def _blocks_above(backbone: nn.Module) -> dict[nn.Parameter, int]:
    """For each parameter, how many blocks lie between it and the output.

    The blocks are the backbone's first list of modules. What is declared before them, such as the embeddings, lies
    below them all, and what is declared after them lies at the top.
    """
    blocks = next((module for module in backbone.modules() if isinstance(module, nn.ModuleList)), nn.ModuleList())
    in_blocks = {
        parameter: len(blocks) - 1 - number for number, block in enumerate(blocks) for parameter in block.parameters()
    }
    depths, depth = {}, len(blocks)
    for parameter in backbone.parameters():
        depth = in_blocks.get(parameter, depth)
        depths[parameter] = depth
    return depths
