"""Every figure for one table of predictions."""

from typing import Any

import polars as pl

from seqa_metrics.accuracy import accuracies
from seqa_metrics.consistency import consensus_curve, group_levels, level_summary, mean_group_accuracy, tally_groups
from seqa_metrics.inputs import columns
from seqa_metrics.scorers import credit


def summarize(table: pl.DataFrame, scorer: str = "exact") -> dict[str, Any]:
    """Score rows of the shared schema that also have a `prediction`."""
    rows = columns(
        predictions=table["prediction"],
        references=table["answer"],
        group_ids=table["group_id"],
        answer_types=table["answer_type"],
    )
    rows = rows.with_columns(credit(rows, scorer))
    original = table["id"] == table["group_id"]
    groups = tally_groups(rows)
    return {
        "rows": rows.height,
        "groups": groups.height,
        "scorer": scorer,
        **accuracies(rows),
        "originals": {"rows": int(original.sum()), **accuracies(rows.filter(original))},
        "rewrites": {"rows": int((~original).sum()), **accuracies(rows.filter(~original))},
        "tar_sc": mean_group_accuracy(groups),
        "consensus": consensus_curve(groups),
        **level_summary(group_levels(rows)),
    }
