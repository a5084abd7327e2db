"""Commands that make datasets."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from seqa_bench.cli.options import NAMES, Count, Data, Paraphraser, Source


def build(
    name: Annotated[str, Argument(metavar="NAME", help=f"One of: {NAMES}.")],
    source: Source = None,
    out: Annotated[Path | None, Option(help="The folder to write.", show_default="./seqa/NAME")] = None,
) -> None:
    """Write a dataset as a Hub-ready folder that `load_dataset` opens."""
    import seqa_datasets

    print(seqa_datasets.build(name, source, out))


def augment(
    data: Data,
    out: Annotated[Path, Option(help="The dataset folder to write.")],
    source: Source = None,
    paraphraser: Paraphraser = "rules",
    count: Count = 10,
) -> None:
    """Add rewrites of every question, with none shared by train and evaluation splits."""
    import seqa_datasets
    from seqa_core.writes import check_writable

    check_writable(out, "dataset")
    seqa_datasets.write_folder(seqa_datasets.augment(seqa_datasets.read(data, source), paraphraser, count), out)
    print(out)
