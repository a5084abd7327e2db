"""Scores as tables."""

from collections.abc import Sequence
from typing import Any

from seqa_bench.display.table import Table, figure

Scores = dict[str, Any]

LABELS = {
    "accuracy": "Accuracy",
    "accuracy_open": "Open",
    "accuracy_closed": "Closed",
    "balanced_yes_no": "Balanced yes/no",
    "tar_sc": "TAR-SC",
    "all_correct": "Groups all correct",
    "inconsistent": "Groups with differing answers",
    "consistently_wrong": "Groups consistently wrong",
    "consistency_level": "Consistency level (a count)",
}
ACCURACIES = ("accuracy", "accuracy_open", "accuracy_closed")
BLIND = {
    "shuffled": "This model, shuffled images",
    "blank": "This model, blank images",
    "majority": "Commonest answer of the type",
    "question_lookup": "Commonest answer to the question",
    "flipped_prior": "Rarer of yes and no, else lookup",
}


def title(scores: Scores) -> str:
    name = scores.get("method") or scores["file"]
    name = f"{name} on {scores['dataset']}" if "dataset" in scores else name
    return f"{name} (synthetic data)" if scores.get("synthetic") else name


def headline(scores: Scores) -> Table:
    columns = {scores["scorer"]: scores} | {name: scores[name] for name in ("exact", "lenient") if name in scores}
    rows = [[label, *(figure(column, name) for column in columns.values())] for name, label in _present([scores])]
    return Table(f"{title(scores)}: {scores['rows']:,} rows, in % with 95% intervals", ["Scorer", *columns], rows)


def main_tables(scores: Scores) -> list[Table]:
    tables = [headline(scores)]
    if "originals" in scores and "rewrites" in scores:
        parts = {"Original questions": scores["originals"], "Rewrites": scores["rewrites"]}
        tables.append(_accuracies("Originals against rewrites", parts))
    if "blind" in scores:
        rows = [
            [
                BLIND[name],
                figure(blind, "accuracy"),
                figure(blind, "balanced_yes_no"),
                figure(blind["gain"], "accuracy", True),
            ]
            for name, blind in scores["blind"].items()
        ]
        header = ["", "Accuracy", "Balanced yes/no", "The model's gain"]
        tables.append(Table("Without the right image, on the original questions", header, rows))
    return tables


def breakdown_tables(scores: Scores) -> list[Table]:
    return [_accuracies(f"By {name.replace('_', ' ')}", parts) for name, parts in scores["breakdowns"].items() if parts]


def comparison(results: Sequence[Scores]) -> list[Table]:
    """Later files minus the first, where their rows are the same."""
    paired = [scores for scores in results if scores.get("difference")]
    rows = [[label, *(figure(s["difference"], name, True) for s in paired)] for name, label in _present(results[:1])]
    name = f"Difference from {results[0].get('file')}, with paired 95% intervals"
    return [Table(name, ["", *(scores["file"] for scores in paired)], rows)] if paired else []


def _present(results: Sequence[Scores]) -> list[tuple[str, str]]:
    return [(name, label) for name, label in LABELS.items() if any(s.get(name) is not None for s in results)]


def _accuracies(name: str, parts: dict[str, Scores]) -> Table:
    rows = [[label, f"{part['rows']:,}", *(figure(part, kind) for kind in ACCURACIES)] for label, part in parts.items()]
    return Table(name, ["", "Rows", "All", "Open", "Closed"], rows)
