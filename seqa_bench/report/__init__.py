"""The report: one HTML file that needs nothing else."""

from pathlib import Path
from typing import Any

import jinja2

from seqa_bench import figures
from seqa_bench.report.plots import consistency_histogram, svg
from seqa_core import __version__
from seqa_core.writes import replacing_file


def write_report(scores: dict[str, Any], path: Path) -> None:
    environment = jinja2.Environment(loader=jinja2.PackageLoader(__name__, "."), autoescape=True)
    page = environment.get_template("report.html.jinja").render(
        scores=scores, figures=figures, histogram=svg(consistency_histogram(scores)), version=__version__
    )
    with replacing_file(path) as draft:
        draft.write_text(page, encoding="utf-8")
