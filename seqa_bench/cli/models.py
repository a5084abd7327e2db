"""Commands that train or ask a model."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from seqa_bench.cli.options import (
    Backbone,
    BaseUrl,
    Columns,
    Concurrency,
    Count,
    Data,
    Epochs,
    Method,
    Paraphraser,
    Preset,
    Rate,
    Seed,
    Settings,
    Source,
    Split,
    column_mapping,
    settings,
)
from seqa_bench.cli.results import print_tables
from seqa_bench.display.scores import main_tables
from seqa_bench.generation import Options


def run(
    data: Data = "demo",
    source: Source = None,
    column: Columns = None,
    out: Annotated[Path | None, Option(help="The folder for all results.", show_default="./runs/NAME")] = None,
    method: Method = "medbiasx",
    preset: Preset = "default",
    seed: Seed = 0,
    epochs: Epochs = None,
    backbone: Backbone = None,
    setting: Settings = None,
    paraphraser: Paraphraser = "bank",
    count: Count = 10,
) -> None:
    """Paraphrase a dataset, train a model, and report how accurate and consistent it is.

    Run again, it skips the stages that are done.
    """
    import seqa_datasets
    from seqa_bench import workflow
    from seqa_bench.training import Recipe

    corpus = seqa_datasets.read(data, source, column_mapping(column))
    out = out or Path("runs", Path(corpus.about.name).name)
    print_tables(
        main_tables(
            workflow.run(
                corpus,
                out,
                Recipe(method, preset, seed, settings(setting, num_train_epochs=epochs, backbone=backbone)),
                paraphraser,
                count,
            )
        )
    )
    print(f"\nReport: {out / 'report.html'}")


def train(
    data: Data,
    out: Annotated[Path, Option(help="The model folder to write.")],
    source: Source = None,
    column: Columns = None,
    method: Method = "medbiasx",
    preset: Preset = "default",
    model: Annotated[str | None, Option(help="Fine-tune this Hugging Face model with LoRA, in place of ours.")] = None,
    seed: Seed = 0,
    epochs: Epochs = None,
    backbone: Backbone = None,
    setting: Settings = None,
) -> None:
    """Train a model on a dataset's train split. Run again after a kill, it resumes."""
    import seqa_datasets
    from seqa_bench import training

    recipe = training.Recipe(method, preset, seed, settings(setting, num_train_epochs=epochs, backbone=backbone), model)
    training.train(seqa_datasets.read(data, source, column_mapping(column)), out, recipe)
    print(out)


def predict(
    model: Annotated[
        str, Argument(metavar="MODEL", help="A model's folder or Hub id, gemini[:MODEL] or openai:MODEL.")
    ],
    data: Data,
    out: Annotated[Path, Option(help="The JSON Lines file to write.")],
    source: Source = None,
    column: Columns = None,
    split: Split = "test",
    groups: Annotated[
        int | None, Option(min=1, help="Answer only this many whole groups, always the same ones.")
    ] = None,
    images: Annotated[str, Option(help="original; or shuffled or blank, to see if the model looks.")] = "original",
    instruction: Annotated[
        str, Option(help="What a chat model is told.", rich_help_panel="Generative models")
    ] = Options.instruction,
    max_new_tokens: Annotated[
        int, Option(min=1, help="The longest answer.", rich_help_panel="Generative models")
    ] = Options.max_new_tokens,
    batch_size: Annotated[
        int, Option(min=1, help="Questions at once.", rich_help_panel="Generative models")
    ] = Options.batch_size,
    tiles: Annotated[
        bool, Option(help="Let SmolVLM tile images: far slower.", rich_help_panel="Generative models")
    ] = True,
    base_url: BaseUrl = None,
    concurrency: Concurrency = 4,
    requests_per_minute: Rate = 60,
) -> None:
    """Write a model's answer to every row of a split. Run again after a kill, it resumes.

    An endpoint is sent the images' pixels and the questions.
    """
    import seqa_datasets
    from seqa_bench import predictions
    from seqa_core.llm import PROVIDERS, Endpoint

    server = {"base_url": base_url, "concurrency": concurrency, "requests_per_minute": requests_per_minute}
    asked = Endpoint.named(model, **server) if model.partition(":")[0] in PROVIDERS else model
    corpus = seqa_datasets.read(data, source, column_mapping(column))
    predictions.predict(
        asked, corpus, split, out, images, groups, Options(instruction, max_new_tokens, batch_size, tiles)
    )
    print(out)
