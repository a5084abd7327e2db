"""Commands that print figures."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from seqa_bench.cli.options import BaseUrl, Columns, Concurrency, Data, Rate, Source, Split, column_mapping
from seqa_bench.display import scores as display
from seqa_bench.display.audit import audit_tables
from seqa_bench.display.table import FORMATS, Table
from seqa_core.errors import choose
from seqa_core.notes import log

Json = Annotated[bool, Option("--json", help="Print every figure as JSON.")]
Format = Annotated[str, Option("--format", help="How to print tables: table, markdown or latex.")]


def score(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Predictions, from seqa or from another tool.")],
    data: Annotated[str | None, Option(help="The dataset, for its references, groups and images.")] = None,
    source: Source = None,
    split: Split = "test",
    column: Columns = None,
    scorer: Annotated[str, Option(help="How answers are compared: auto, exact, lenient, recall or judge.")] = "auto",
    judge: Annotated[
        str | None,
        Option(
            metavar="ENDPOINT", help="The judge scorer's LLM: gemini[:MODEL] or openai:MODEL.", rich_help_panel="LLM"
        ),
    ] = None,
    base_url: BaseUrl = None,
    concurrency: Concurrency = 4,
    requests_per_minute: Rate = None,
    as_json: Json = False,
    style: Format = "table",
    report: Annotated[Path | None, Option(help="Also write an HTML report to this file.")] = None,
    plots: Annotated[Path | None, Option(help="Also save the plots in this folder, as PDF and PNG.")] = None,
) -> None:
    """Score predictions for accuracy and consistency. Several files are compared with the first."""
    from seqa_bench.scoring import score_files

    corpus = None
    if data:
        import seqa_datasets

        corpus = seqa_datasets.shareable(seqa_datasets.read(data, source))
    endpoint = None
    if judge:
        from seqa_core.llm import Endpoint

        endpoint = Endpoint.named(
            judge, base_url=base_url, concurrency=concurrency, requests_per_minute=requests_per_minute
        )
    results = score_files(files, corpus, split, scorer, column_mapping(column), endpoint)
    if report or plots:
        from seqa_bench.report import save_plots, write_report

        if report:
            write_report(results, report, corpus)
        if plots:
            save_plots(results[0], plots, corpus)
    scores = [result.scores for result in results]
    if as_json:
        print(json.dumps(scores if len(scores) > 1 else scores[0], indent=2))
    else:
        tables = [table for each in scores for table in display.main_tables(each)]
        if len(scores) > 1:
            tables += display.comparison(scores)
        else:
            tables += display.breakdown_tables(scores[0])
        print_tables(tables, style)
    for each in scores:
        for note in each["notes"]:
            log.info(f"{each['file']}: {note}")


def audit(
    data: Data, source: Source = None, column: Columns = None, as_json: Json = False, style: Format = "table"
) -> None:
    """Show a dataset's answer priors, its leaks, and what rules score that never see the image."""
    import seqa_datasets

    result = seqa_datasets.audit(seqa_datasets.read(data, source, column_mapping(column)))
    if as_json:
        print(json.dumps(result, indent=2))
    else:
        print_tables(audit_tables(result), style)


def print_tables(tables: Iterable[Table], style: str = "table") -> None:
    """Print tables to standard output, in the named format."""
    text = "\n".join(map(choose("format", style, FORMATS), tables))
    # On Windows, redirected output has a code page that lacks most letters, and an answer may be in any script.
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, errors="backslashreplace").decode(encoding), end="")
