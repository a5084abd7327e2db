"""The frozen vision tower's output for each image, kept on disk so that a run encodes an image once."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from seqa_bench.models.huggingface.generative import Generative, Images
from seqa_core.cache import digest
from seqa_core.writes import replacing_file


class EncodedImages:
    """Encodes an example's images when they are first asked for. Processes and a resumed run share the folder."""

    def __init__(self, model: Generative, image_digests: Mapping[str, str], folder: Path) -> None:
        self.model, self.image_digests, self.folder = model, image_digests, folder

    def __call__(self, images: Images) -> dict[str, Any]:
        file = self.folder / f"{digest(self.model.version, [self.image_digests[path] for path in images])}.pt"
        if not file.exists():
            with replacing_file(file) as draft, draft.open("wb") as opened:
                torch.save(self.model.encode(images), opened)
        return torch.load(file, map_location=self.model.network.device, weights_only=True)
