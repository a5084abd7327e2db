"""Where the model looked, drawn over the image as in Med-BiasX's figure 4."""

import numpy as np
import torch
from PIL import Image

from medbiasx_trainer.classifier.modeling import MedVqaModel
from medbiasx_trainer.classifier.processing import MedVqaProcessor
from seqa_core.images import ImageLike, open_image


@torch.no_grad()
def attention_map(model: MedVqaModel, processor: MedVqaProcessor, image: ImageLike, question: str) -> Image.Image:
    """The image, brightest in colour at the region with the most attention. Attention is no proof of a cause."""
    from matplotlib import colormaps

    weights = model.eval()(**processor(image, question).to(model.device)).attention[0, 1:].float().cpu()
    grid = Image.fromarray((weights / weights.max()).view(model.config.grid_size, -1).numpy())
    picture = open_image(image)
    heat = colormaps["inferno"](np.asarray(grid.resize(picture.size, Image.Resampling.BICUBIC)), bytes=True)
    return Image.blend(picture, Image.fromarray(heat[..., :3]), 0.45)
