"""Random views of images, drawn on their own device. There is never a flip, since sides matter."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

MAX_ROTATION = math.radians(20)
MAX_ZOOM = 1.35
MAX_ASPECT = 1.17
MAX_SHIFT = 0.1
"""As a share of the image's side."""
MAX_GAMMA = 1.8
MAX_GAIN = 1.5
GRID_SIDE = 2
"""Torch's sampling grid runs from -1 to 1."""


def random_views(pixel_values: Tensor, mean: Sequence[float], std: Sequence[float], strength: float) -> Tensor:
    """A new view of each normalised image: turned, zoomed, stretched, shifted, and with other brightness.

    At `strength` 1, each change reaches its limit above. What comes into view from outside the image is black.
    """
    device = pixel_values.device
    with torch.autocast(device.type, enabled=False):  # bfloat16 cannot tell one pixel's place from the next.
        means, spreads = (torch.tensor(values, device=device).view(-1, 1, 1) for values in (mean, std))
        brightness = (pixel_values.float() * spreads + means).clamp(0, 1)
        draws = strength * (2 * torch.rand(7, len(pixel_values), device=device) - 1)
        gamma, gain = draws[:2, :, None, None, None]
        views = _moved(brightness, draws[2:]) ** (MAX_GAMMA**gamma) * MAX_GAIN**gain
        return (views.clamp(max=1) - means) / spreads


def _moved(images: Tensor, draws: Tensor) -> Tensor:
    rotation, zoom, aspect, right, down = draws
    cosine, sine = (MAX_ROTATION * rotation).cos(), (MAX_ROTATION * rotation).sin()
    width, height = MAX_ZOOM**zoom * MAX_ASPECT**aspect, MAX_ZOOM**zoom / MAX_ASPECT**aspect
    shift = GRID_SIDE * MAX_SHIFT
    entries = [width * cosine, -height * sine, shift * right, width * sine, height * cosine, shift * down]
    grid = F.affine_grid(torch.stack(entries, dim=1).view(-1, 2, 3), list(images.shape), align_corners=False)
    return F.grid_sample(images, grid, align_corners=False)
