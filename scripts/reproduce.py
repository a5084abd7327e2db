"""Reproduce both papers' tables with our model. Results are kept as they come, so a rerun does only what is left.

python scripts/reproduce.py --out runs/papers [--from FOLDER] [--only headline seqa ...]

Several copies may run at once on one --out: they share the work.
"""

import argparse
import json
import sys
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from filelock import FileLock, Timeout

import seqa_datasets
from seqa_bench.display.table import Table, markdown
from seqa_bench.experiments import measure
from seqa_bench.report.plots import histogram
from seqa_core.cache import digest
from seqa_core.writes import write_json

STANDARD, BIASED = ("slake", "vqa-rad-framed"), ("slake-bias", "vqa-rad-bias")
ACCURACIES = ("accuracy", "accuracy_open", "accuracy_closed")


@dataclass(frozen=True)
class Row:
    label: str
    train: str
    test: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    seeds: int = 1


def methods(names: tuple[str, ...]) -> list[Row]:
    variants = {f"{fusion}, ce": {"fusion": fusion, "method": "ce"} for fusion in ("san", "mfb", "ban", "updn")}
    variants |= {method: {"method": method} for method in ("ce", "rubi", "lpf", "gge", "rmlvqa")}
    variants |= {f"medbiasx, {form}": {"form": form} for form in ("literal", "released")} | {"medbiasx": {}}
    return [Row(label, name, None, settings) for name in names for label, settings in variants.items()]


ABLATIONS = {
    "neither": {"ecc_weight": 0, "ddc_weight": 0},
    "ECC": {"ddc_weight": 0},
    "DDC": {"ecc_weight": 0},
    "both": {},
}
PAIRS = {"slake": ["slake-ld"], "vqa-rad": ["vqa-rad-ld", "vqa-rad-human"]}
BLIND = ("balanced_yes_no", "shuffled_balanced_yes_no", "blind_balanced_yes_no", "shuffled_accuracy", "blind_accuracy")
TABLES: dict[str, tuple[list[Row], tuple[str, ...]]] = {
    "headline": ([Row("default", name, seeds=3) for name in (*STANDARD, *BIASED, "vqa-rad")], ACCURACIES),
    "bias": ([Row("default", name, seeds=3) for name in BIASED], ("accuracy", *BLIND, "last_quarter_range")),
    "strength": (
        [Row(f"strength {s}", name, None, {"prior_correction": s}) for name in BIASED for s in (0, 0.1, 0.5)],
        ("accuracy", *BLIND[:2]),
    ),
    "seqa": (
        [Row("default", name + ld, test, seeds=3) for name in PAIRS for test in PAIRS[name] for ld in ("", "-ld")],
        ("originals", "tar_sc", "inconsistent", "all_correct"),
    ),
    "ablation": (
        [Row(label, "slake-bias", None, settings, 3) for label, settings in ABLATIONS.items()],
        (*ACCURACIES, BLIND[0]),
    ),
    "best": (
        [
            Row("best", name, test, {"preset": "best"}, 3)
            for name, test in [("slake-ld", "slake-ld"), *((n, n) for n in (*STANDARD, *BIASED))]
        ],
        ACCURACIES,
    ),
    "biased": (methods(BIASED), (*ACCURACIES, BLIND[0])),
    "standard": (methods(STANDARD), ACCURACIES),
    "margin": (
        [Row(f"m = {m}", "slake-bias", None, {} if m == 1 else {"ecc_margin": m}) for m in (0, 0.5, 1, 2)],
        ACCURACIES,
    ),
}


def result(row: Row, seed: int, out: Path, source: tuple[str, ...]) -> dict[str, Any] | None:
    """One trained model's scores on the row's test set; `None` while another process is at it."""
    tests = [row.train] * (not row.train.endswith("-ld")) + PAIRS.get(row.train.removesuffix("-ld"), [])
    path = out / "results" / f"{row.train}-{digest(row.settings)[:8]}-{seed}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    with suppress(Timeout), FileLock(path.with_suffix(".lock"), timeout=0):
        known = json.loads(path.read_text()) if path.exists() else {}
        if (row.test or row.train) not in known:
            print(f"Training {row.label} on {row.train}, seed {seed}", file=sys.stderr)
            tests = tests if row.seeds > 1 and not row.settings else [row.test or row.train]
            with redirect_stdout(sys.stderr):
                known |= measure(
                    read(row.train, source), [read(name, source) for name in tests], seed=seed, **row.settings
                )
            write_json(path, known)
        return known[row.test or row.train]
    return None


read = cache(seqa_datasets.read)


def cell(values: list[float]) -> str:
    spread = f" ± {100 * stdev(values):.1f}" if len(values) > 1 else ""
    return f"{100 * mean(values):.1f}{spread}" if values else "-"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--from", dest="source", action="append", default=[], help="A folder of source files.")
    parser.add_argument("--only", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--seeds", type=int, default=3, help="The most seeds for any row.")
    args = parser.parse_args()
    for name in args.only:
        rows, columns = TABLES[name]
        lines = []
        for row in rows:
            seeds = range(min(row.seeds, args.seeds))
            runs = [scores for seed in seeds if (scores := result(row, seed, args.out, tuple(args.source)))]
            data = f"{row.train} → {row.test}" if row.test else row.train
            lines.append([data, row.label, str(len(runs)), *(cell([run[c] for run in runs]) for c in columns)])
            if name == "seqa" and runs:
                counts = {int(level): count for level, count in runs[0]["consistency_histogram"].items()}
                histogram(counts).savefig(args.out / f"consistency-{row.train}-on-{row.test}.pdf")
        text = markdown(Table(name, ["Data", "Model", "Seeds", *columns], lines))
        (args.out / f"{name}.md").write_text(text, encoding="utf-8")
        print(text, flush=True)


if __name__ == "__main__":
    main()
