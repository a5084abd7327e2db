"""Commands that hand results to other tools and people."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from seqa_bench.cli.data import Keep
from seqa_bench.cli.options import Columns, Data, Source, column_mapping


def export(
    data: Data,
    tool: Annotated[str, Option("--format", help="m2i2, mumc, biomedgpt or llava-med.")],
    out: Annotated[Path, Option(help="The folder to write.")],
    source: Source = None,
    column: Columns = None,
) -> None:
    """Write a dataset as another project's loader reads it. `seqa score --data` maps its outputs back."""
    import seqa_datasets
    from seqa_bench import export as exporting

    exporting.export(seqa_datasets.read(data, source, column_mapping(column)), tool, out)
    print(out)


def push(
    what: Annotated[str, Argument(metavar="DIR", help="A dataset's, model's or run's folder, or a metric's name.")],
    repo_id: Annotated[str, Argument(metavar="REPO_ID", help="The repository on the Hub, as in you/slake-ld.")],
    public: Annotated[bool, Option("--public", help="Let anyone see it. Without this it is private.")] = False,
    keep: Keep = None,
) -> None:
    """Publish to the Hugging Face Hub. Only the files that seqa wrote go up."""
    from seqa_bench import publishing

    print(publishing.push(what, repo_id, public, keep or ()))
