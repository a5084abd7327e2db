"""Whatever answers questions about images: our classifier, Hugging Face models, LLM endpoints and users' own code."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from seqa_bench.models.endpoint import EndpointModel
from seqa_bench.models.function import AnswerFunction, FunctionModel
from seqa_bench.models.interface import Model
from seqa_bench.models.options import Options
from seqa_bench.models.saved import SavedModel
from seqa_core.errors import SeqaError
from seqa_core.llm import Endpoint
from seqa_core.registry import Registry

__all__ = ["Model", "ModelLike", "Options", "load_models"]

ModelLike = str | Path | Endpoint | Model | type[Model] | AnswerFunction
PLUG_INS = Registry("model", {})
CLASSIFIER_TYPE = "seqa-medvqa"


def load_models(given: Sequence[ModelLike], options: Options) -> list[Model]:
    """Find every model before any is asked. A large one loads its weights only when it first has to answer.

    Args:
        given: Each is a folder, a Hub id, `gemini[:MODEL]`, `openai:MODEL`, a plug-in's name, an `Endpoint`, a `Model`,
            or a function from a list of images and a list of questions to their answers.
        options: Refused if one of them was changed that none of the models heeds.

    Returns:
        A `Model` for each, in the same order.

    >>> load_models([lambda images, questions: ["yes"] * len(questions)], Options())[0].name
    'lambda'
    """
    models = [_model(each, options) for each in given]
    providers = {model.session.endpoint.provider for model in models if isinstance(model, EndpointModel)}
    if options.base_url and len(providers) > 1:
        raise SeqaError("--base-url would serve two providers. Set OPENAI_BASE_URL or GOOGLE_GEMINI_BASE_URL instead.")
    for name in options.changed():
        if not any(name in model.reads_options for model in models):
            whose = ", ".join(model.name for model in models)
            raise SeqaError(f"The option --{name.replace('_', '-')} would be ignored: it does not apply to {whose}.")
    return models


def _model(given: Any, options: Options) -> Model:
    if isinstance(given, str) and Endpoint.is_name(given):
        server = {name: getattr(options, name) for name in ("base_url", "concurrency", "requests_per_minute")}
        given = Endpoint.named(given, **server)
    elif isinstance(given, str) and not Path(given).exists() and PLUG_INS.knows(given):
        given = PLUG_INS.find(given)
    if isinstance(given, type):
        given = given()
    if isinstance(given, Model):
        given.name = given.name or type(given).__name__
        return given
    if isinstance(given, Endpoint):
        return EndpointModel(given, options)
    if isinstance(given, str | Path):
        return _saved_model(SavedModel(str(given)), options)
    if callable(given):
        return FunctionModel(given)
    raise SeqaError(
        f"A {type(given).__name__} is no model. Give a name, a function, or a subclass of seqa_bench.models.Model."
    )


def _saved_model(saved: SavedModel, options: Options) -> Model:
    """These import torch, which testing an endpoint never needs."""
    if saved.settings.get("model_type") == CLASSIFIER_TYPE:
        from seqa_bench.models.classifier import Classifier

        return Classifier(saved, options)
    from seqa_bench.models.huggingface.loading import generative_model

    return generative_model(saved, options)
