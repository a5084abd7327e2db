"""Commands that make datasets."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Context, Option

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
from seqa_core.errors import SeqaError
from seqa_core.notes import log

Keep = Annotated[
    list[str] | None,
    Option(
        "--keep",
        metavar="COLUMN",
        help="Carry a column of yours along, though it may identify a patient; repeatable. `id` keeps your ids.",
    ),
]
_LLM_OPTIONS = ("concurrency", "requests_per_minute")
"""The LLM options that have a default. If no LLM would use the others, `named_paraphraser` refuses them."""


def build(
    name: Annotated[str, Argument(metavar="NAME", help=f"Your own table, a Hub id, or one of: {NAMES}.")],
    source: Source = None,
    column: Columns = None,
    keep: Keep = None,
    out: Annotated[Path | None, Option(help="The folder to write.", show_default="./seqa/NAME")] = None,
) -> None:
    """Write a dataset as a Hub-ready folder that `load_dataset` opens."""
    import seqa_datasets

    print(seqa_datasets.build(name, source, out, column_mapping(column), keep or ()))


def augment(
    context: Context,
    data: Data,
    out: Annotated[Path | None, Option(help="The dataset folder to write.")] = None,
    source: Source = None,
    column: Columns = None,
    keep: Keep = None,
    paraphraser: Paraphraser = "bank",
    count: Count = 10,
    review: Annotated[list[Path] | None, Option(help="A marked sheet of rejected rewrites; repeatable.")] = None,
    nli: Annotated[bool, Option("--nli", help="Also check each rewrite with an NLI model.")] = False,
    base_url: BaseUrl = None,
    concurrency: Concurrency = 4,
    requests_per_minute: Rate = None,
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
    from seqa_datasets.paraphrase import LlmParaphraser, named_paraphraser

    server = {"base_url": base_url, "concurrency": concurrency, "requests_per_minute": requests_per_minute}
    writer = named_paraphraser(paraphraser, read_text(prompt) if prompt else None, send_images, **server)
    if not isinstance(writer, LlmParaphraser):
        _refuse_given(context, _LLM_OPTIONS, f"the paraphraser {paraphraser} asks no LLM")
    corpus = seqa_datasets.read(data, source, column_mapping(column), keep or ())
    if dry_run:
        for name, number in estimate(corpus, writer, count).items():
            print(f"{name.replace('_', ' ').capitalize()}: {number:,}")
        return
    if not out:
        raise BadParameter("Give --out, the dataset folder to write.")
    check_writable(out, "dataset")
    corpus = seqa_datasets.augment(corpus, writer, count, review or (), DEFAULT_MODEL if nli else None)
    seqa_datasets.write_folder(corpus, out)
    rewrites = int((corpus.rows["variant"] > 0).sum())
    log.info(f"The dataset has {corpus.rows.height - rewrites:,} questions and {rewrites:,} rewrites of them.")
    print(out)


def split(
    data: Data,
    out: Annotated[Path, Option(help="The dataset folder to write.")],
    source: Source = None,
    column: Columns = None,
    keep: Keep = None,
    by: Annotated[
        str, Option(help="`image` keeps images and patients apart; `question` shifts the prior further.")
    ] = "image",
    seed: Annotated[int, Option(min=0, help="The same seed gives the same split.")] = 0,
) -> None:
    """Make a changed-prior split, with a validation part, of any dataset."""
    import seqa_datasets

    corpus = seqa_datasets.read(data, source, column_mapping(column), keep or ())
    seqa_datasets.write_folder(seqa_datasets.changed_prior_split(corpus, seed, by), out)
    print(out)


def _refuse_given(context: Context, names: tuple[str, ...], reason: str) -> None:
    """Refuse these options if the user typed them, even with their default values."""
    for name in names:
        origin = context.get_parameter_source(name)
        was_typed = origin is not None and origin.name != "DEFAULT"
        if was_typed:
            raise SeqaError(f"--{name.replace('_', '-')} would have no effect: {reason}. Leave it out.")
