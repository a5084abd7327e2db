"""An audit as tables."""

from typing import Any

from seqa_bench.display.scores import ACCURACIES, BLIND, LABELS
from seqa_bench.display.table import Table, figure, percent

LEAKS = {
    "same_image": "Image is in train",
    "same_question": "Question is in train",
    "same_image_and_question": "Image and question are in train together",
    "same_image_and_open_answer": "Image and open answer are in train, under other wording",
    "same_image_and_answer_reworded": "Image and answer are in train, under similar wording",
}


def audit_tables(audit: dict[str, Any]) -> list[Table]:
    facts = [[f"Rows in {split}", f"{count:,}"] for split, count in audit["rows"].items()]
    facts += [[name.upper(), f"{audit[name]:.2f}"] for name in ("anqi", "anqa", "anqs")]
    facts.append(["Groups that span splits", str(audit["groups_spanning_splits"])])
    tables = [Table(f"Audit of {audit['dataset']}", ["", "Value"], facts)]
    for split, found in audit["splits"].items():
        counts = {LEAKS[name]: count for name, count in found["leaks"].items()}
        counts["Answer is not in train"] = found["unseen_answers"]
        overlap = [[label, f"{count:,}", percent(count / found["rows"])] for label, count in counts.items()]
        shifts = [
            [
                kind,
                f"{prior['rows']:,}",
                _commonest(prior["train"]),
                _commonest(prior["evaluation"]),
                f"{prior['shift']:.2f}",
            ]
            for kind, prior in found["priors"].items()
        ]
        names = (*ACCURACIES, "balanced_yes_no")
        blind = [
            [BLIND[rule], *(figure(scores, name) for name in names)] for rule, scores in found["baselines"].items()
        ]
        tables += [
            Table(
                f"Overlap of the {found['rows']:,} original {split} questions with train",
                ["", "Rows", "Share"],
                overlap,
            ),
            Table(
                f"Answer priors, train against {split}", ["Type", "Rows", "Train", split.capitalize(), "Shift"], shifts
            ),
            Table(f"Rules that never see the image, on {split}", ["", *(LABELS[name] for name in names)], blind),
        ]
    return tables


def _commonest(shares: dict[str, float]) -> str:
    answer = max(shares, key=shares.__getitem__)
    return f"{answer[:30]} {percent(shares[answer])}" if shares[answer] else "-"
