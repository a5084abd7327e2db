"""Commands that hand results to other tools and people."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from seqa_bench.cli.data import Keep
from seqa_bench.cli.options import Columns, Data, Source, column_mapping

Public = Annotated[bool, Option("--public", help="Let anyone see it. Without this it is private.")]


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
    public: Public = False,
    keep: Keep = None,
) -> None:
    """Publish to the Hugging Face Hub. Only the files that seqa wrote go up."""
    from seqa_bench import publishing

    print(publishing.push(what, repo_id, public, keep or ()))


def publish(
    namespace: Annotated[str, Argument(metavar="NAMESPACE", help="Your name on the Hub, or your organisation's.")],
    source: Annotated[
        list[str] | None,
        Option("--from", metavar="NAME=DIR", help="A dataset's source files, as in slake=data/slake; repeatable."),
    ] = None,
    skip: Annotated[
        list[str] | None, Option(metavar="NAME", help="A dataset or metric to leave out; repeatable.")
    ] = None,
    public: Public = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Print the plan; build and send nothing.")] = False,
) -> None:
    """Build slake-ld, vqa-rad-ld and path-vqa-ld, and publish them and every metric. Run it again to resume."""
    from seqa_bench import release

    plan = release.plan_release(namespace, column_mapping(source), skip or (), public)
    if dry_run:
        print(plan.describe())
        return
    for address in release.publish_release(plan):
        print(address)
