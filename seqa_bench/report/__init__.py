"""The report: one HTML file that works offline, on a phone and in print."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2

from seqa_bench.display import scores as display
from seqa_bench.display.models import models_table
from seqa_bench.evaluation.assessment import Assessment
from seqa_bench.evaluation.verdict import verdict
from seqa_bench.report.gallery import gallery
from seqa_bench.report.plots import as_address, plots, save
from seqa_bench.scoring import Result
from seqa_core.errors import SeqaError
from seqa_core.writes import replacing_file

if TYPE_CHECKING:
    from seqa_datasets import Corpus

LIBRARIES = ("seqa", "torch", "transformers", "datasets", "polars")
MAX_DISAGREEMENTS = 200
PRINT_DPI = 300


def write_report(results: Sequence[Result], path: Path, corpus: "Corpus | None" = None) -> None:
    """Report on scored predictions files, each as one model."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise SeqaError(f"A report is HTML: give it a name that ends in .html, not {path}.")
    names = [result.scores.get("model") or Path(result.scores.get("file", "model")).name for result in results]
    if len(set(names)) < len(names):
        names = [f"{number}. {name}" for number, name in enumerate(names, 1)]
    models = [Assessment(name, result, {}) for name, result in zip(names, results, strict=True)]
    scores = results[0].scores | {"models": [model.scores | {"verdict": verdict(model)} for model in models]}
    write_comparison(scores, models, path, corpus)


def write_comparison(
    scores: dict[str, Any], models: Sequence[Assessment], path: Path, corpus: "Corpus | None" = None
) -> None:
    """Write the page. `scores` is what `scores.json` holds for these models."""
    cases, thumbnails = gallery(models)
    environment = jinja2.Environment(loader=jinja2.PackageLoader(__name__, "."), autoescape=True, trim_blocks=True)
    page = environment.get_template("report.html.jinja").render(
        title=_title(scores),
        scores=scores,
        tables=[models_table(scores), *display.comparison([model.dataset_rows.scores for model in models])],
        details=[_details(model, corpus) for model in models],
        cases=cases,
        thumbnails=thumbnails,
        versions={name: version(name) for name in LIBRARIES},
    )
    with replacing_file(path) as draft:
        draft.write_text(page, encoding="utf-8")


def _title(scores: dict[str, Any]) -> str:
    models = scores["models"]
    title = models[0]["name"] if len(models) == 1 else f"{len(models)} models"
    return f"{title} on {scores['dataset']}" if scores.get("dataset") else title


def _details(model: Assessment, corpus: "Corpus | None") -> dict[str, Any]:
    scores = model.dataset_rows.scores
    blind = [display.blind_table(model.scores["blind"])] if "blind" in model.scores else []
    return {
        "name": model.name,
        "notes": scores["notes"],
        "tables": [*display.main_tables(scores), *blind, *display.breakdown_tables(scores)],
        "plots": [(plot, as_address(plot.figure)) for plot in plots(model.dataset_rows, corpus)],
        "judge": scores.get("judge"),
        "disagreements": scores.get("judge", {}).get("disagreements", [])[:MAX_DISAGREEMENTS],
    }


def save_plots(result: Result, folder: Path, corpus: "Corpus | None" = None) -> None:
    """Write each plot as PDF and PNG, for a paper."""
    for plot in plots(result, corpus):
        for suffix in ("pdf", "png"):
            with replacing_file(folder / f"{plot.name}.{suffix}") as draft:
                save(plot.figure, draft, dpi=PRINT_DPI)
