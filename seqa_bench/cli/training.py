"""Commands that train a model."""

from pathlib import Path
from typing import Annotated, Any

from typer import BadParameter, Option

from seqa_bench.cli.data import Keep
from seqa_bench.cli.options import Columns, Count, Data, Groups, Paraphraser, Prior, Source, column_mapping, settings
from seqa_bench.cli.results import print_tables
from seqa_bench.cli.testing import print_comparison
from seqa_bench.display.scores import blind_table, main_tables
from seqa_bench.display.table import Table
from seqa_core.notes import show_details

MAX_SEED = 2**32 - 1

Method = Annotated[
    str | None,
    Option(
        help="The loss: medbiasx, ce or package.module:Name; without --model, also rubi, lpf, gge or rmlvqa.",
        show_default="medbiasx; ce with --model",
    ),
]
Preset = Annotated[
    str | None,
    Option(
        help="The recipe: default, best (tunes the backbone: far slower) or paper (the paper's own).",
        show_default="default",
    ),
]
Model = Annotated[str | None, Option(help="Fine-tune this Hugging Face model with LoRA, in place of our classifier.")]
Seed = Annotated[
    int | None, Option(min=0, max=MAX_SEED, help="Seeds the weights and the order of the rows.", show_default="0")
]
Seeds = Annotated[
    str | None, Option(metavar="N,N,...", help="Train a model for each seed, and give their mean and spread.")
]
Epochs = Annotated[float | None, Option(min=0.001, help="Epochs, if not the preset's.")]
Backbone = Annotated[str | None, Option(help="The image backbone, if not the preset's: a Hub id or a folder.")]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="Any argument of the Trainer or model, as in fusion=ban; repeatable."),
]
Verbose = Annotated[bool, Option("--verbose", help="Print every figure that training logs.")]


def run(
    data: Data = "demo",
    source: Source = None,
    column: Columns = None,
    keep: Keep = None,
    out: Annotated[Path | None, Option(help="The folder for all results.", show_default="./runs/NAME")] = None,
    method: Method = None,
    preset: Preset = None,
    model: Model = None,
    prior: Prior = None,
    seed: Seed = None,
    seeds: Seeds = None,
    epochs: Epochs = None,
    backbone: Backbone = None,
    setting: Settings = None,
    paraphraser: Paraphraser = "bank",
    count: Count = 10,
    groups: Groups = None,
    verbose: Verbose = False,
) -> None:
    """Paraphrase a dataset, train a model, and test it as `seqa eval` does.

    Run again, it skips the stages that are done. With --model, it tests before and after.
    """
    import seqa_datasets
    from seqa_bench import workflow
    from seqa_bench.training import Recipe

    if verbose:
        show_details()
    changes = settings(setting, num_train_epochs=epochs, backbone=backbone, prior=prior)
    recipe, several = Recipe(method, preset, seed or 0, changes, model), _seed_list(seed, seeds)
    corpus = seqa_datasets.read(data, source, column_mapping(column), keep or ())
    out = out or Path("runs", Path(corpus.local_name).name)
    scores = workflow.run(corpus, out, recipe, paraphraser, count, several, groups)
    if not several:
        trained = scores["models"][-1]
        print_tables([*main_tables(trained["dataset_rows"]), blind_table(trained["blind"])])
        print()
    print_comparison(scores, out)


def train(
    data: Data,
    out: Annotated[Path, Option(help="The model folder to write.")],
    source: Source = None,
    column: Columns = None,
    method: Method = None,
    preset: Preset = None,
    model: Model = None,
    prior: Prior = None,
    seed: Seed = None,
    seeds: Seeds = None,
    epochs: Epochs = None,
    backbone: Backbone = None,
    setting: Settings = None,
    verbose: Verbose = False,
) -> None:
    """Train a model on a dataset's train split. Run again after a kill, it resumes."""
    import seqa_datasets
    from seqa_bench import training

    if verbose:
        show_details()
    changes = settings(setting, num_train_epochs=epochs, backbone=backbone, prior=prior)
    recipe, several = training.Recipe(method, preset, seed or 0, changes, model), _seed_list(seed, seeds)
    corpus = seqa_datasets.read(data, source, column_mapping(column))
    if several:
        print_tables([_seeds_table(training.train_seeds(corpus, out, recipe, several))])
    else:
        training.train(corpus, out, recipe)
    print(out)


def _seed_list(seed: int | None, seeds: str | None) -> list[int] | None:
    if seeds is None:
        return None
    if seed is not None:
        raise BadParameter("Give --seed or --seeds, not both.")
    words = seeds.replace(",", " ").split()
    numbers = [int(word) for word in words if word.isdecimal() and int(word) <= MAX_SEED]
    if not numbers or len(set(numbers)) < len(words):
        raise BadParameter(f"--seeds takes different whole numbers, as in 0,1,2, not {seeds!r}.")
    return numbers


def _seeds_table(scores: dict[str, Any]) -> Table:
    rows = []
    for name, spread in scores["seeds"].items():
        values = [*(each.get(name) for each in scores["by_seed"].values()), spread["mean"], spread["sd"]]
        rows.append([name, *("-" if value is None else f"{value:.4f}" for value in values)])
    header = ["", *(f"Seed {seed}" for seed in scores["by_seed"]), "Mean", "SD"]
    return Table("Training and validation figures. `seqa run --seeds` gives those of the test split.", header, rows)
