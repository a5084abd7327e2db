"""What an evaluation leaves in its folder."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from seqa_bench.display.models import models_table
from seqa_bench.display.table import latex, markdown
from seqa_bench.evaluation.assessment import Assessment
from seqa_bench.evaluation.plan import Replies
from seqa_bench.predictions import is_predictions_file, write_predictions
from seqa_core.writes import replacing_file, write_json
from seqa_datasets import Corpus

RESULT_FILES = ("scores.json", "report.html", "table.md", "table.tex")


def write_replies(replies: Replies, folder: Path) -> None:
    """Write a file for each probe. An earlier evaluation's files are removed, as they may be of other questions."""
    for earlier in folder.glob("predictions-*.jsonl"):
        if is_predictions_file(earlier):
            earlier.unlink()
    for probe, table in replies.items():
        name = f"predictions-{file_name(probe.name)}.jsonl" if probe else "predictions.jsonl"
        write_predictions(table.drop("original", strict=False), folder / name)


def write_results(scores: dict[str, Any], assessments: Sequence[Assessment], corpus: Corpus, folder: Path) -> None:
    """Write the scores, the table in Markdown and LaTeX, and the report."""
    from seqa_bench.report import write_comparison

    write_json(folder / "scores.json", scores)
    for name, style in (("table.md", markdown), ("table.tex", latex)):
        with replacing_file(folder / name) as draft:
            draft.write_text(style(models_table(scores)), encoding="utf-8")
    write_comparison(scores, assessments, folder / "report.html", corpus)


def remove_results(folder: Path) -> None:
    """Remove an earlier run's results, so that a killed run leaves no new predictions beside old scores."""
    for name in RESULT_FILES:
        (folder / name).unlink(missing_ok=True)


def file_name(name: str) -> str:
    """A model's or probe's name, safe for any file system."""
    return re.sub(r"[^\w.-]+", "-", name).strip("-.").lower() or "model"
