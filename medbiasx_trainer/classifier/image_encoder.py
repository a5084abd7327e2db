"""A grid of region features from a Hub image backbone. It stands in for UpDn's object detector."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from transformers import AutoConfig, AutoModel

from medbiasx_trainer.classifier.layers import Pretrained, normed


class ImageEncoder(Pretrained):
    """From pixels to (images, 1 + grid_size², size): the whole image first, then the regions row by row."""

    def __init__(self, vision_config: dict[str, Any], grid_size: int) -> None:
        super().__init__()
        config = AutoConfig.for_model(**vision_config)
        self.backbone = AutoModel.from_config(config)
        self.grid_size = grid_size
        self.regions = 1 + grid_size**2
        self.size: int = config.hidden_sizes[-1] if hasattr(config, "hidden_sizes") else config.hidden_size

    def forward(self, pixel_values: Tensor) -> Tensor:
        states = self.backbone(pixel_values=pixel_values).last_hidden_state
        if states.ndim == 4:  # A convolutional map.
            whole, maps = states.mean((2, 3)), states
        else:  # A class token, perhaps registers, then a square of patches.
            side = math.isqrt(states.shape[1])
            maps = states[:, -side * side :].mT.unflatten(2, (side, side))
            whole = states[:, 0] if states.shape[1] > side * side else states.mean(1)
        return normed(torch.cat([whole[:, None], pooled_regions(maps, self.grid_size)], dim=1))


def pooled_regions(maps: Tensor, grid_size: int) -> Tensor:
    """From (images, size, height, width) to (images, grid_size², size), as `adaptive_avg_pool2d` averages.

    It is a matrix product here, because Apple's GPUs have that pooling only where the grid divides the map.
    """
    rows, columns = (F.adaptive_avg_pool1d(torch.eye(side), grid_size).T.contiguous() for side in maps.shape[2:])
    return torch.kron(rows, columns).to(maps) @ maps.flatten(2).mT
