"""The report: one HTML file that works offline, on a phone and in print."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2

from seqa_bench.display import scores as display
from seqa_bench.report.gallery import gallery
from seqa_bench.report.plots import as_address, plots
from seqa_bench.report.verdict import verdict
from seqa_bench.scoring import Result
from seqa_core.errors import SeqaError
from seqa_core.writes import replacing_file

if TYPE_CHECKING:
    from seqa_datasets import Corpus

LIBRARIES = ("seqa", "torch", "transformers", "datasets", "polars")


def write_report(results: Sequence[Result], path: Path, corpus: "Corpus | None" = None) -> None:
    """Report on the first result in full, and compare the others with it."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise SeqaError(f"A report is HTML: give it a name that ends in .html, not {path}.")
    first, scores = results[0], results[0].scores
    others = [display.headline(result.scores) for result in results[1:]]
    environment = jinja2.Environment(loader=jinja2.PackageLoader(__name__, "."), autoescape=True, trim_blocks=True)
    page = environment.get_template("report.html.jinja").render(
        title=display.title(scores),
        scores=scores,
        verdict=verdict(scores),
        tables=[*display.main_tables(scores), *others, *display.comparison([result.scores for result in results])],
        plots=[(plot, as_address(plot.figure)) for plot in plots(first, corpus)],
        breakdowns=display.breakdown_tables(scores),
        gallery=gallery(first.scored),
        versions={name: version(name) for name in LIBRARIES},
    )
    with replacing_file(path) as draft:
        draft.write_text(page, encoding="utf-8")


def save_plots(result: Result, folder: Path, corpus: "Corpus | None" = None) -> None:
    """Write each plot as PDF and PNG, for a paper."""
    for plot in plots(result, corpus):
        for suffix in ("pdf", "png"):
            with replacing_file(folder / f"{plot.name}.{suffix}") as draft:
                plot.figure.savefig(draft, dpi=300)
