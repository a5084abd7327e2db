"""Commands that print figures."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from seqa_bench import figures


def score(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Files that `seqa predict` wrote.")],
    scorer: Annotated[str, Option(help="How answers are compared: exact.")] = "exact",
    as_json: Annotated[bool, Option("--json", help="Print JSON: an object for one file, a list for more.")] = False,
    report: Annotated[Path | None, Option(help="Also write an HTML report on the first file.")] = None,
) -> None:
    """Score predictions for accuracy and consistency."""
    from seqa_bench.predictions import read_predictions
    from seqa_metrics.summary import summarize

    results = [{"file": str(file), **summarize(read_predictions(file), scorer)} for file in files]
    if report:
        from seqa_bench.report import write_report

        write_report(results[0], report)
    if as_json:
        print(json.dumps(results if len(results) > 1 else results[0], indent=2))
    else:
        for scores in results:
            print_scores(scores)


def print_scores(scores: dict[str, Any]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    console = Console(markup=False, highlight=False)
    table = Table("", *(Column(name, justify="right") for name in figures.HEADER[1:]), box=box.SIMPLE)
    for row in figures.accuracy_rows(scores):
        table.add_row(*row)
    console.print(f"{figures.title(scores)}, scorer: {scores['scorer']}", table)
    for name, value in figures.consistency_rows(scores):
        console.print(f"{name}: {value}")
