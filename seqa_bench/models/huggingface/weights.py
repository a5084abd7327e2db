"""Loads weights and processors: from safetensors only, with no code from the Hub and none of its kernels."""

import gc
import json
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import AutoProcessor, BitsAndBytesConfig

from seqa_bench.models.options import Options
from seqa_bench.models.saved import SavedModel
from seqa_core.devices import has_fast_bfloat16, keep_few_kernels, processes
from seqa_core.errors import SeqaError, first_line
from seqa_core.extras import import_extra
from seqa_core.quiet import only_slow_weight_bars


@only_slow_weight_bars()
def load_network(loader: Any, saved: SavedModel, options: Options) -> Any:
    """The network, with the LoRA adapter on it if `saved` is one."""
    gc.collect()  # A finished Trainer holds its network in a cycle, and the device may not have room for two.
    keep_few_kernels()
    settings = {"dtype": resolved_dtype(options), "device_map": options.device_map or {"": processes().device}}
    if options.quantization:
        settings["quantization_config"] = _quantization(options.quantization)
    try:
        network = loader.from_pretrained(
            saved.base.source, use_safetensors=True, trust_remote_code=False, use_kernels=False, **settings
        )
        if saved.is_adapter:
            peft = import_extra("peft", "lora")
            adapted = peft.PeftModel.from_pretrained(network, saved.source, autocast_adapter_dtype=False)
            # Merging would round the adapter away in weights of low precision.
            network = adapted.merge_and_unload() if network.dtype == torch.float32 else adapted.get_base_model()
    except (OSError, ValueError, ImportError, SafetensorError) as error:
        raise _cannot_load(saved, error) from None
    return network.eval()


def load_processor(base: SavedModel) -> Any:
    try:
        processor = AutoProcessor.from_pretrained(base.source, trust_remote_code=False)
    except (OSError, ValueError, ImportError) as error:
        if "torchvision" in str(error).lower():
            import_extra("torchvision", "vision")
        raise _cannot_load(base, error) from None
    if not hasattr(processor, "image_processor"):
        raise SeqaError(f"{base.source} is not a vision-language model: it takes no images.")
    return processor


def resolved_dtype(options: Options) -> str:
    if options.dtype != "auto" or processes().device.type != "cpu":
        return options.dtype
    return "bfloat16" if has_fast_bfloat16(on_cpu=True) else "float32"


def _quantization(setting: str) -> Any:
    from transformers.quantizers import AutoQuantizationConfig

    try:
        if setting in ("4bit", "8bit"):
            return BitsAndBytesConfig(**{f"load_in_{setting}": True})
        return AutoQuantizationConfig.from_dict(json.loads(setting))
    except (ValueError, TypeError, AttributeError, ImportError) as error:
        raise SeqaError(
            f"--quantization takes 4bit, 8bit or transformers' settings as JSON: {first_line(error)}"
        ) from None


def _cannot_load(saved: SavedModel, error: Exception) -> SeqaError:
    if isinstance(error, SeqaError):
        return error
    return SeqaError(f"Cannot load {saved.source} as a vision-language model: {first_line(error)}")
