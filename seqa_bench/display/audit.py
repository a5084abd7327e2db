"""An audit as tables."""

from typing import Any

from seqa_bench.display.scores import ACCURACIES, BLIND, LABELS
from seqa_bench.display.table import Table, figure, percent

LEAKS = {
    "same_patient": "Patient is in {other}",
    "same_image": "Image is in {other}",
    "copied_image": "Of those, only as a resized or re-encoded copy",
    "same_question": "Question is in {other}",
    "same_image_and_question": "Image and question are in {other} together",
    "same_image_and_open_answer": "Image and open answer are in {other}, under other wording",
    "same_image_and_answer_reworded": "Image and answer are in {other}, under similar wording",
    "unseen_answers": "Answer is not in {other}",
}
ANSWER_WIDTH = 30


def audit_tables(audit: dict[str, Any]) -> list[Table]:
    """The result of `seqa_datasets.audit` as tables, for the terminal or a report."""
    facts = [[f"Rows in {split}", f"{count:,}"] for split, count in audit["rows"].items()]
    facts += [[name.upper(), f"{audit[name]:.2f}"] for name in ("anqi", "anqa", "anqs")]
    facts.append(["Groups that span splits", str(audit["groups_spanning_splits"])])
    spanning = "none are named"
    if audit["patients"]:
        spanning = f"{audit['patients_spanning_splits']:,} of {audit['patients']:,}"
    facts.append(["Patients that span splits", spanning])
    tables = [Table(f"Audit of {audit['dataset']}", ["", "Value"], facts)]
    for overlap in audit["overlaps"]:
        split, other = overlap["split"], overlap["other"]
        if other == "train":
            found = audit["splits"][split]
            tables += [_overlap_table(found, split, other), _priors_table(found, split), _rules_table(found, split)]
        else:
            tables.append(_overlap_table(overlap, split, other))
    return tables


def _overlap_table(found: dict[str, Any], split: str, other: str) -> Table:
    counts = found | found["leaks"]
    lines = [
        [label.format(other=other), f"{counts[name]:,}", percent(counts[name] / found["rows"])]
        for name, label in LEAKS.items()
        if counts.get(name) is not None
    ]
    return Table(
        f"Overlap of the {found['rows']:,} original {split} questions with {other}", ["", "Rows", "Share"], lines
    )


def _priors_table(found: dict[str, Any], split: str) -> Table:
    lines = [
        [
            kind,
            f"{prior['rows']:,}",
            _commonest(prior["train"]),
            _commonest(prior["evaluation"]),
            f"{prior['shift']:.2f}",
        ]
        for kind, prior in found["priors"].items()
    ]
    return Table(f"Answer priors, train against {split}", ["Type", "Rows", "Train", split.capitalize(), "Shift"], lines)


def _rules_table(found: dict[str, Any], split: str) -> Table:
    names = (*ACCURACIES, "balanced_yes_no")
    lines = [[BLIND[rule], *(figure(scores, name) for name in names)] for rule, scores in found["baselines"].items()]
    return Table(f"Rules that never see the image, on {split}", ["", *(LABELS[name] for name in names)], lines)


def _commonest(shares: dict[str, float]) -> str:
    answer = max(shares, key=shares.__getitem__)
    return f"{answer[:ANSWER_WIDTH]} {percent(shares[answer])}" if shares[answer] else "-"
