"""Commands that make datasets."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from seqa_bench.cli.options import (
    NAMES,
    BaseUrl,
    Columns,
    Concurrency,
    Count,
    Data,
    Paraphraser,
    Rate,
    Source,
    column_mapping,
)


def build(
    name: Annotated[str, Argument(metavar="NAME", help=f"Your own table, a Hub id, or one of: {NAMES}.")],
    source: Source = None,
    column: Columns = None,
    out: Annotated[Path | None, Option(help="The folder to write.", show_default="./seqa/NAME")] = None,
) -> None:
    """Write a dataset as a Hub-ready folder that `load_dataset` opens."""
    import seqa_datasets

    print(seqa_datasets.build(name, source, out, column_mapping(column)))


def augment(
    data: Data,
    out: Annotated[Path | None, Option(help="The dataset folder to write.")] = None,
    source: Source = None,
    column: Columns = None,
    paraphraser: Paraphraser = "bank",
    count: Count = 10,
    review: Annotated[list[Path] | None, Option(help="A marked sheet of rejected rewrites; repeatable.")] = None,
    nli: Annotated[bool, Option("--nli", help="Also check each rewrite with an NLI model.")] = False,
    base_url: BaseUrl = None,
    concurrency: Concurrency = 4,
    requests_per_minute: Rate = 60,
    prompt: Annotated[Path | None, Option(help="A file with your own instructions.", rich_help_panel="LLM")] = None,
    send_images: Annotated[
        bool, Option("--send-images", help="Send pixels and answers too, as the paper does.", rich_help_panel="LLM")
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Print the requests and tokens needed; send nothing.", rich_help_panel="LLM")
    ] = False,
) -> None:
    """Add checked rewrites of every question, with none shared by train and evaluation splits."""
    import seqa_datasets
    from seqa_core.tables import read_text
    from seqa_core.writes import check_writable
    from seqa_datasets.augmentation import estimate
    from seqa_datasets.guard.nli import DEFAULT_MODEL
    from seqa_datasets.paraphrase import named_paraphraser

    server = {"base_url": base_url, "concurrency": concurrency, "requests_per_minute": requests_per_minute}
    writer = named_paraphraser(paraphraser, read_text(prompt) if prompt else None, send_images, **server)
    corpus = seqa_datasets.read(data, source, column_mapping(column))
    if dry_run:
        for name, number in estimate(corpus, writer, count).items():
            print(f"{name.replace('_', ' ').capitalize()}: {number:,}")
        return
    if not out:
        raise BadParameter("Give --out, the dataset folder to write.")
    check_writable(out, "dataset")
    corpus = seqa_datasets.augment(corpus, writer, count, review or (), DEFAULT_MODEL if nli else None)
    seqa_datasets.write_folder(corpus, out)
    print(out)


def split(
    data: Data,
    out: Annotated[Path, Option(help="The dataset folder to write.")],
    source: Source = None,
    column: Columns = None,
    seed: Annotated[int, Option(min=0, help="The same seed gives the same split.")] = 0,
) -> None:
    """Make a changed-prior split, with a validation part, of any dataset."""
    import seqa_datasets

    corpus = seqa_datasets.read(data, source, column_mapping(column))
    seqa_datasets.write_folder(seqa_datasets.changed_prior_split(corpus, seed), out)
    print(out)
