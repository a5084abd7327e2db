"""A model's folder or Hub repository, read without loading a weight or importing torch."""

import json
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from seqa_core.cache import digest
from seqa_core.errors import SeqaError, first_line
from seqa_core.writes import read_manifest

ADAPTER_SETTINGS = "adapter_config.json"
ADAPTER_WEIGHTS = "adapter_model.safetensors"
MODEL_SETTINGS = "config.json"
VALIDATION_LABEL = " (trained on validation too)"


class SavedModel:
    """`settings` is its config, or its adapter's. `version` changes whenever one of its files does."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.is_local = Path(source).exists()
        self.settings_path = self._local_settings() if self.is_local else self._downloaded_settings()
        try:
            self.settings: dict[str, Any] = json.loads(self.settings_path.read_bytes())
        except json.JSONDecodeError as error:
            raise SeqaError(f"{self.settings_path} is not valid JSON: {error}.") from None

    @property
    def name(self) -> str:
        """A local folder's path says nothing to others, and may say too much about its owner."""
        if not self.is_local:
            return self.source
        folder = Path(self.source).resolve()
        name, card = folder.name, read_manifest(folder, "model").get("card")
        if card and read_manifest(folder.parent, "run"):
            name = card["method"]  # A run's folder is named after the user's table, which may identify.
        if card and card["settings"].get("trained on") == "train and validation":
            name += VALIDATION_LABEL
        return name

    @property
    def is_adapter(self) -> bool:
        return self.settings_path.name == ADAPTER_SETTINGS

    @cached_property
    def base(self) -> "SavedModel":
        """The model that an adapter goes on, or else this one."""
        if not self.is_adapter:
            return self
        if not self.has_file(ADAPTER_WEIGHTS):  # Without it, peft would look for a pickle.
            raise SeqaError(f"{self.source} has no {ADAPTER_WEIGHTS}. Only safetensors weights are loaded.")
        return SavedModel(self.settings["base_model_name_or_path"])

    @property
    def version(self) -> str:
        folder = self.settings_path.parent.resolve()
        if not self.is_local:
            return folder.name  # A snapshot's folder is named by its commit.
        files = sorted(path for path in folder.iterdir() if path.suffix in (".safetensors", ".json", ".jinja"))
        return digest(folder, [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files])

    def has_file(self, name: str) -> bool:
        if self.is_local:
            return Path(self.source, name).is_file()
        with suppress(SeqaError):
            return self._download(name).is_file()
        return False

    def _local_settings(self) -> Path:
        for name in (ADAPTER_SETTINGS, MODEL_SETTINGS):
            if Path(self.source, name).is_file():
                return Path(self.source, name)
        raise SeqaError(f"{self.source} is not a model: it has no {MODEL_SETTINGS}.")

    def _downloaded_settings(self) -> Path:
        try:
            return self._download(MODEL_SETTINGS)
        except SeqaError:
            with suppress(SeqaError):
                return self._download(ADAPTER_SETTINGS)
            raise

    def _download(self, name: str) -> Path:
        from huggingface_hub import hf_hub_download

        try:
            return Path(hf_hub_download(self.source, name))
        except (OSError, ValueError) as error:
            cause = first_line(error)
            raise SeqaError(f"{self.source} is no model folder, and cannot be loaded from the Hub: {cause}") from None
