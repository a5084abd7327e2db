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
    "pair_accuracy": "Pair accuracy",
    "tar_sc": "TAR-SC",
    "all_correct": "Groups all correct",
    "inconsistent": "Groups without one steady answer",
    "consistently_wrong": "Groups consistently wrong",
    "consistency_level": "Consistency level (a count)",
}
ACCURACIES = ("accuracy", "accuracy_open", "accuracy_closed")
BLIND = {
    "majority": "Commonest answer of the type",
    "question_lookup": "Commonest answer to the question",
    "flipped_prior": "Rarer of yes and no, else lookup",
}


def title(scores: Scores) -> str:
    """The file or model that was scored, and on which dataset."""
    name = scores.get("file") or scores.get("model") or "The model"
    name = f"{name} on {scores['dataset']}" if "dataset" in scores else name
    return f"{name} (synthetic data)" if scores.get("synthetic") else name


def headline(scores: Scores) -> Table:
    """The main figures, one to a row."""
    rows = [[label, figure(scores, name)] for name, label in _present(scores)]
    name = f"{title(scores)}: {scores['rows']:,} rows, in % with 95% intervals"
    if "rule" in scores:
        name += f". It answers by the rule {scores['rule']}."
    return Table(name, ["Scorer", scores["scorer"]], rows)


def main_tables(scores: Scores) -> list[Table]:
    """The main figures and, where there are rewrites, their accuracy beside that of the originals."""
    tables = [headline(scores)]
    if "originals" in scores and "rewrites" in scores:
        parts = {"Original questions": scores["originals"], "Rewrites": scores["rewrites"]}
        tables.append(_accuracies("Originals against rewrites", parts))
    return tables


def blind_table(rules: dict[str, Scores]) -> Table:
    """The rules that never see the image, and the model's gain over each."""
    names = ("accuracy", "balanced_yes_no", "pair_accuracy")
    rows = [
        [BLIND[rule], *(figure(scores, name) for name in names), figure(scores["gain"], "accuracy", signed=True)]
        for rule, scores in rules.items()
    ]
    header = ["", *(LABELS[name] for name in names), "The model's gain"]
    return Table("Rules that never see the image, on the original questions", header, rows)


def breakdown_tables(scores: Scores) -> list[Table]:
    """A table for each way of dividing the rows, such as by question type."""
    return [_accuracies(f"By {name.replace('_', ' ')}", parts) for name, parts in scores["breakdowns"].items() if parts]


def comparison(results: Sequence[Scores]) -> list[Table]:
    """Later files minus the first, where their rows are the same."""
    paired = [scores for scores in results if scores.get("difference")]
    if not paired:
        return []
    rows = [
        [label, *(figure(scores["difference"], name, signed=True) for scores in paired)]
        for name, label in _present(results[0])
    ]
    heading = f"Difference from {results[0].get('file')}, with paired 95% intervals"
    return [Table(heading, ["", *(scores["file"] for scores in paired)], rows)]


def _present(scores: Scores) -> list[tuple[str, str]]:
    """The name and label of each figure that has a value.

    Pair accuracy is always among them, so that a reader sees when no question has both answers.
    """
    return [(name, label) for name, label in LABELS.items() if scores.get(name) is not None or name == "pair_accuracy"]


def _accuracies(name: str, parts: dict[str, Scores]) -> Table:
    columns = {"accuracy": "All", "accuracy_open": "Open", "accuracy_closed": "Closed"}
    if all("changed" in part for part in parts.values()):
        columns["changed"] = "Answer differs from the original's"
    rows = [[label, f"{part['rows']:,}", *(figure(part, kind) for kind in columns)] for label, part in parts.items()]
    return Table(name, ["", "Rows", *columns.values()], rows)
