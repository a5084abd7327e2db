"""Image features, computed once for each image content and backbone, and shared by all datasets."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import torch
import xxhash
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from medbiasx_trainer.image_encoder import ImageEncoder
from medbiasx_trainer.processing import MedVqaProcessor
from seqa_core.cache import cache_folder, digest
from seqa_core.notes import progress
from seqa_core.writes import replacing_file

BATCH_SIZE = 8
FORMAT_VERSION = 1


@torch.no_grad()
def image_features(encoder: ImageEncoder, processor: MedVqaProcessor, images: Mapping[str, str]) -> Tensor:
    """Float16 features of images, given as path and content hash, in that order."""
    folder = cache_folder("features") / _encoder_key(encoder, processor)
    features = torch.empty(len(images), encoder.regions, encoder.size, dtype=torch.float16)
    missing = []
    for row, (path, content) in enumerate(images.items()):
        file = folder / f"{content}.safetensors"
        if (cached := _read(file)) is None:
            missing.append((row, path, file))
        else:
            features[row] = cached
    encoder.eval()
    for start in progress(range(0, len(missing), BATCH_SIZE), "Encoding images"):
        rows, paths, files = zip(*missing[start : start + BATCH_SIZE], strict=True)
        features[list(rows)] = encoder(processor.pixels(paths).to(encoder.backbone.device)).half().cpu()
        for row, file in zip(rows, files, strict=True):
            with replacing_file(file) as draft:
                draft.write_bytes(save({_checksum(features[row]): features[row]}))
    return features


def _read(file: Path) -> Tensor | None:
    """A tensor is stored under its own checksum, so a damaged file counts as a missing one."""
    with suppress(FileNotFoundError, SafetensorError):
        for checksum, tensor in load(file.read_bytes()).items():
            if checksum == _checksum(tensor):
                return tensor
    return None


def _checksum(tensor: Tensor) -> str:
    return xxhash.xxh3_64_hexdigest(tensor.cpu().flatten().view(torch.uint8).numpy().data)


def _encoder_key(encoder: ImageEncoder, processor: MedVqaProcessor) -> str:
    """Keyed by the weights themselves: a name would go stale when a backbone is updated or fine-tuned."""
    weights = {name: _checksum(tensor) for name, tensor in encoder.state_dict().items()}
    images = processor.image_processor
    preparation = [dict(images.size), images.image_mean, images.image_std, int(images.resample)]
    return digest(FORMAT_VERSION, weights, encoder.grid_size, preparation)
