"""Commands that train or ask a model."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from seqa_bench.cli.options import (
    Backbone,
    Columns,
    Count,
    Data,
    Epochs,
    Method,
    Paraphraser,
    Preset,
    Seed,
    Settings,
    Source,
    Split,
    column_mapping,
    settings,
)
from seqa_bench.cli.results import print_tables
from seqa_bench.display.scores import main_tables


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
    seed: Seed = 0,
    epochs: Epochs = None,
    backbone: Backbone = None,
    setting: Settings = None,
) -> None:
    """Train a model on a dataset's train split."""
    import seqa_datasets
    from seqa_bench import training

    training.train(
        seqa_datasets.read(data, source, column_mapping(column)),
        out,
        training.Recipe(method, preset, seed, settings(setting, num_train_epochs=epochs, backbone=backbone)),
    )
    print(out)


def predict(
    model: Annotated[Path, Argument(metavar="MODEL", help="A folder that `seqa train` wrote.")],
    data: Data,
    out: Annotated[Path, Option(help="The JSON Lines file to write.")],
    source: Source = None,
    column: Columns = None,
    split: Split = "test",
    images: Annotated[
        str, Option(help="original; or shuffled or blank, to see if the model looks at them.")
    ] = "original",
) -> None:
    """Write a model's answer to every row of a split."""
    import seqa_datasets
    from seqa_bench import predictions

    predictions.predict(model, seqa_datasets.read(data, source, column_mapping(column)), split, out, images)
    print(out)
