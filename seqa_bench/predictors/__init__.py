"""Whatever answers questions about images: our models, Hugging Face ones, LLM endpoints and plain functions."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from PIL import Image

from seqa_bench.generation import Options
from seqa_bench.predictors.interface import FunctionPredictor, Predictor
from seqa_core.llm import PROVIDERS, Endpoint

__all__ = ["Model", "Options", "Predictor", "predictor"]

Model = str | Path | Endpoint | Callable[[list[Image.Image], list[str]], Sequence[Any]]


def predictor(model: Model, options: Options) -> Predictor:
    """A model's folder or Hub id, `gemini[:MODEL]`, `openai:MODEL`, an `Endpoint`, or a function."""
    if callable(model):
        return FunctionPredictor(model)
    if isinstance(model, str) and model.partition(":")[0] in PROVIDERS:
        model = Endpoint.named(model)
    if isinstance(model, Endpoint):
        from seqa_bench.predictors.endpoint import EndpointPredictor

        return EndpointPredictor(model, options)
    from seqa_bench.predictors.loading import local_predictor

    return local_predictor(str(model), options)
