"""A frozen encoder's outputs. Image features are cached by image content and backbone, so datasets share them."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import torch
import xxhash
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from medbiasx_trainer.classifier.image_encoder import ImageEncoder
from medbiasx_trainer.classifier.processing import MedVqaProcessor, Tokens
from medbiasx_trainer.classifier.question_encoders import TextEncoder
from seqa_core.cache import cache_folder, digest
from seqa_core.notes import progress
from seqa_core.writes import replacing_file

BATCH_SIZE = 8
TEXT_BATCH_SIZE = 128
FORMAT_VERSION = 1
"""Raise it whenever the encoder's output changes, or cached features go stale."""


def image_features(encoder: ImageEncoder, processor: MedVqaProcessor, images: Mapping[str, str]) -> Tensor:
    """Float16 features of images, given as path and content hash, in that order."""
    folder = cache_folder("features") / _encoder_key(encoder, processor)
    files = [(path, folder / f"{content}.safetensors") for path, content in images.items()]
    features = torch.empty(len(files), encoder.regions, encoder.size, dtype=torch.float16)
    missing = []
    for row, (_, file) in enumerate(files):
        if (cached := _read(file)) is None:
            missing.append(row)
        else:
            features[row] = cached
    encoder.eval()
    for start in progress(range(0, len(missing), BATCH_SIZE), "Encoding images"):
        rows = missing[start : start + BATCH_SIZE]
        with torch.no_grad():
            pixels = processor.pixels([files[row][0] for row in rows])
            features[rows] = encoder(pixels.to(next(encoder.parameters()).device)).half().cpu()
        for row in rows:
            with replacing_file(files[row][1]) as draft:
                draft.write_bytes(save({_checksum(features[row]): features[row]}))
    return features


@torch.no_grad()
def text_states(encoder: TextEncoder, tokens: Tokens) -> Tensor:
    """A float16 state for each token. Texts of one length go together, unpadded."""
    lengths, device = tokens.lengths, next(encoder.parameters()).device
    states = torch.empty(len(tokens.ids), encoder.size, dtype=torch.float16, device=device)
    by_length = [(lengths == length).nonzero()[:, 0] for length in lengths.unique()]
    batches = [texts for same_length in by_length for texts in same_length.split(TEXT_BATCH_SIZE)]
    encoder.eval()
    for texts in progress(batches, "Encoding questions"):
        inputs = {name: values.to(device) for name, values in tokens.padded(texts).items()}
        states[tokens.places(texts)] = encoder(**inputs).half()
    return states


def text_vectors(encoder: TextEncoder, tokens: Tokens) -> Tensor:
    """The mean of each text's states."""
    states = text_states(encoder, tokens).float().split(tokens.lengths.tolist())
    return torch.stack([text.mean(0) for text in states])


def weight_checksums(module: torch.nn.Module) -> dict[str, str]:
    return {name: _checksum(tensor) for name, tensor in module.state_dict().items()}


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
    images = processor.image_processor
    preparation = [dict(images.size), images.image_mean, images.image_std, int(images.resample)]
    return digest(FORMAT_VERSION, weight_checksums(encoder), encoder.grid_size, preparation)
