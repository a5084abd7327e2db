"""Loads a model from a folder or the Hub, from safetensors only and with none of its own code."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl
from safetensors import SafetensorError
from transformers import AutoConfig, AutoModelForImageTextToText, AutoProcessor, BlipForQuestionAnswering
from transformers.utils import cached_file

from medbiasx_trainer import MedVqaConfig
from medbiasx_trainer.classifier.assembly import saved_model
from medbiasx_trainer.classifier.prediction import answer_rows
from medbiasx_trainer.loop.processes import processes
from seqa_bench.generation import Options
from seqa_bench.predictors.blip import Blip
from seqa_bench.predictors.chat import Chat
from seqa_bench.predictors.generative import Generative
from seqa_bench.predictors.interface import Predictor
from seqa_core.cache import digest
from seqa_core.errors import SeqaError, first_line
from seqa_core.extras import import_extra

ADAPTER = "adapter_config.json"


class OwnPredictor:
    chunk_rows = 20_000

    def __init__(self, name: str) -> None:
        self.name, self.key = name, _version(name)

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        model, processor = saved_model(self.name)
        return model.to(processes().device), processor

    def answer(self, rows: pl.DataFrame, image_digests: Mapping[str, str]) -> list[str]:
        return answer_rows(*self._loaded, rows, image_digests)


def local_predictor(name: str, options: Options) -> Predictor:
    if _settings(name).get("model_type") == MedVqaConfig.model_type:
        return OwnPredictor(name)
    return generative(name, options)


def generative(name: str, options: Options) -> Generative:
    """A BLIP-style or chat model. A LoRA adapter is merged into the model that it names."""
    base = _settings(name).get("base_model_name_or_path", name)
    device = processes().device
    try:
        is_blip = AutoConfig.from_pretrained(base, trust_remote_code=False).model_type == "blip"
        loader = BlipForQuestionAnswering if is_blip else AutoModelForImageTextToText
        model = loader.from_pretrained(base, use_safetensors=True, dtype="float32" if device.type == "cpu" else "auto")
        processor = AutoProcessor.from_pretrained(base, trust_remote_code=False)
        if base != name:
            cached_file(name, "adapter_model.safetensors")  # Without it, peft would look for a pickle.
            model = import_extra("peft", "lora").PeftModel.from_pretrained(model, name).merge_and_unload()
    except (OSError, ValueError, ImportError, SafetensorError) as error:
        raise SeqaError(f"Cannot load {name} as a vision-language model: {first_line(error)}") from None
    if not options.tiles and hasattr(processor.image_processor, "do_image_splitting"):
        processor.image_processor.do_image_splitting = False
    key = digest(_version(name), _version(base), asdict(options))
    return (Blip if is_blip else Chat)(model.to(device).eval(), processor, options, key)


def _settings_file(name: str) -> Path:
    try:
        for file in (ADAPTER, "config.json"):
            if path := cached_file(name, file, _raise_exceptions_for_missing_entries=False):
                return Path(path)
    except (OSError, ValueError) as error:
        raise SeqaError(f"{name} is no model folder, and cannot be loaded from the Hub: {first_line(error)}") from None
    raise SeqaError(f"{name} is not a model: it has no config.json.")


def _settings(name: str) -> dict[str, Any]:
    try:
        return json.loads((path := _settings_file(name)).read_bytes())
    except json.JSONDecodeError as error:
        raise SeqaError(f"{path} is not valid JSON: {error}.") from None


def _version(name: str) -> str | None:
    """A Hub snapshot's folder is named by its commit. A local folder's files tell when they changed."""
    folder = _settings_file(name).parent.resolve()
    files = sorted(folder.glob("*.safetensors")) if Path(name).exists() else []
    return digest(folder, [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files])
