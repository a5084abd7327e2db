"""Where the model looked, drawn over the image as in Med-BiasX's figure 4."""

import numpy as np
import torch
from PIL import Image

from medbiasx_trainer.classifier.modeling import MedVqaModel
from medbiasx_trainer.classifier.processing import MedVqaProcessor
from seqa_core.images import ImageLike, open_image

COLOUR_SHARE = 0.45


@torch.no_grad()
def attention_map(model: MedVqaModel, processor: MedVqaProcessor, image: ImageLike, question: str) -> Image.Image:
    """Draw where the model looked. Attention is no proof of a cause.

    Args:
        model: A trained classifier.
        processor: Its processor.
        image: A path or a PIL image.
        question: The question to ask about it.

    Returns:
        The image, brightest in colour at the region with the most attention.

    Example:
        `attention_map(model, processor, "scan.png", "Is there a lesion?").save("attention.png")`
    """
    from matplotlib import colormaps

    weights = model.eval()(**processor(image, question).to(model.device)).attention[0, 1:].float().cpu()
    grid = Image.fromarray((weights / weights.max()).view(model.config.grid_size, -1).numpy())
    picture = open_image(image)
    heat = colormaps["inferno"](np.asarray(grid.resize(picture.size, Image.Resampling.BICUBIC)), bytes=True)
    return Image.blend(picture, Image.fromarray(heat[..., :3]), COLOUR_SHARE)
