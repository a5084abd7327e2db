"""Commands that ask models."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Context, Option

from seqa_bench.cli.data import Keep
from seqa_bench.cli.options import (
    BaseUrl,
    Columns,
    Concurrency,
    Data,
    Groups,
    Prior,
    Rate,
    Source,
    Split,
    column_mapping,
)
from seqa_bench.cli.results import Format, Json, print_tables
from seqa_bench.display.models import models_table
from seqa_bench.display.table import FORMATS
from seqa_core.errors import choose
from seqa_core.notes import log

MODEL_HELP = "A model's folder or Hub id, gemini[:MODEL], openai:MODEL, or package.module:Name."
PANEL = "Generative models"


def _generative(help: str, **settings: Any) -> Any:
    return Option(help=help, rich_help_panel=PANEL, **settings)


Instruction = Annotated[str | None, _generative("What the model is told, in place of giving a short answer.")]
MaxNewTokens = Annotated[
    int | None, _generative("The longest reply.", min=1, show_default="20; 4096 if it thinks; an endpoint's own")
]
Thinking = Annotated[bool, _generative("Let a model think first, where its chat template has that switch.")]
BatchSize = Annotated[int, _generative("Questions at once.", min=1)]
Tiles = Annotated[bool, _generative("Let SmolVLM or InternVL tile images: far slower.")]
Dtype = Annotated[str, _generative("auto, float32, bfloat16 or float16.")]
DeviceMap = Annotated[str | None, _generative("auto spreads a large model over the GPUs.")]
Quantization = Annotated[str | None, _generative("4bit, 8bit, or transformers' quantisation settings as JSON.")]


def evaluate(
    context: Context,
    models: Annotated[list[str], Argument(metavar="MODEL...", help=MODEL_HELP)],
    data: Annotated[str, Option(help="A dataset's name or folder, your own table, or a Hub id.")],
    out: Annotated[Path | None, Option(help="The folder for the results.", show_default="./runs/NAME-eval")] = None,
    source: Source = None,
    column: Columns = None,
    keep: Keep = None,
    split: Annotated[
        str | None, Option(help="train, validation, test or all.", show_default="test; all if the table names none")
    ] = None,
    probes: Annotated[
        str | None,
        Option(
            metavar="P,...",
            help="Only these: reword, repeat, options, negate, shuffled, blank, package.module:Name, or default for "
            "all that apply.",
        ),
    ] = None,
    groups: Groups = None,
    scorer: Annotated[str, Option(help="How answers are compared: auto, exact, lenient, recall or judge.")] = "auto",
    judge: Annotated[
        str | None, Option(metavar="ENDPOINT", help="The judge scorer's LLM.", rich_help_panel="LLM")
    ] = None,
    judge_base_url: Annotated[str | None, Option(help="The judge's own server.", rich_help_panel="LLM")] = None,
    as_json: Json = False,
    style: Format = "table",
    prior: Prior = None,
    instruction: Instruction = None,
    max_new_tokens: MaxNewTokens = None,
    thinking: Thinking = False,
    batch_size: BatchSize = 128,
    tiles: Tiles = True,
    dtype: Dtype = "auto",
    device_map: DeviceMap = None,
    quantization: Quantization = None,
    base_url: BaseUrl = None,
    concurrency: Concurrency = 4,
    requests_per_minute: Rate = None,
) -> None:
    """Test models: are they right, steady under rewording, and do they look at the image? Run again, it resumes.

    An endpoint is sent the images' pixels and the questions.
    """
    import seqa_datasets
    from seqa_bench.evaluation.testing import evaluate_models
    from seqa_bench.models.asking import is_main_process
    from seqa_core.llm import Endpoint

    choose("format", style, FORMATS)
    settings, endpoint = _model_settings(context), None
    if judge:
        server = {name: settings[name] for name in ("base_url", "concurrency", "requests_per_minute")}
        if any(map(Endpoint.is_name, models)):  # The models' server must not judge its own replies unasked.
            server["base_url"] = None
        else:
            settings = {name: value for name, value in settings.items() if name not in server}
        endpoint = Endpoint.named(judge, **server | {"base_url": judge_base_url or server["base_url"]})
    elif judge_base_url:
        raise BadParameter("--judge-base-url needs --judge.")
    corpus = seqa_datasets.read(data, source, column_mapping(column), keep or ())
    out = out or Path("runs", f"{Path(corpus.local_name).name}-eval")
    names = None if probes is None else probes.replace(",", " ").split()
    scores = evaluate_models(models, corpus, out, names, split, groups, scorer, endpoint, _options(settings))
    if not is_main_process():
        return
    if as_json:
        print(json.dumps(scores, indent=2))
    else:
        print_comparison(scores, out, style)


def predict(
    context: Context,
    model: Annotated[str, Argument(metavar="MODEL", help=MODEL_HELP)],
    data: Data,
    out: Annotated[Path, Option(help="The JSON Lines file to write.")],
    source: Source = None,
    column: Columns = None,
    keep: Keep = None,
    split: Split = "test",
    groups: Groups = None,
    images: Annotated[str, Option(help="original; or shuffled or blank, to see if the model looks.")] = "original",
    prior: Prior = None,
    instruction: Instruction = None,
    max_new_tokens: MaxNewTokens = None,
    thinking: Thinking = False,
    batch_size: BatchSize = 128,
    tiles: Tiles = True,
    dtype: Dtype = "auto",
    device_map: DeviceMap = None,
    quantization: Quantization = None,
    base_url: BaseUrl = None,
    concurrency: Concurrency = 4,
    requests_per_minute: Rate = None,
) -> None:
    """Write a model's answer to every row of a split. Run again after a kill, it resumes.

    An endpoint is sent the images' pixels and the questions.
    """
    import seqa_datasets
    from seqa_bench import predictions

    corpus = seqa_datasets.read(data, source, column_mapping(column), keep or ())
    predictions.predict(model, corpus, split, out, images, groups, _options(_model_settings(context)))
    print(out)


def print_comparison(scores: dict[str, Any], out: Path, style: str = "table") -> None:
    """The notes first, so that the output ends with the table."""
    from seqa_bench.evaluation.verdict import caveats

    for model in scores["models"]:
        for sentence in caveats(model):
            log.info(f"{model['name']}: {sentence}")
    log.info(f"Report: {out / 'report.html'}")
    print_tables([models_table(scores)], style)


def _model_settings(context: Context) -> dict[str, Any]:
    """Each field of `Options` is an option of the command, under the same name."""
    from seqa_bench.models import Options

    return {field.name: context.params[field.name] for field in fields(Options)}


def _options(settings: dict[str, Any]) -> Any:
    from seqa_bench.models import Options

    return Options(**settings)
