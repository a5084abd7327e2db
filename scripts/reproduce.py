"""Reproduce both papers' tables. Results are kept as they come, so a rerun does only what is left.

python scripts/reproduce.py --out runs/papers [--from FOLDER] [--only headline seqa ...]

Several copies may run at once on one --out: they share the work. The tables best and smolvlm take hours without a GPU.
"""

import argparse
import json
import shutil
import sys
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from statistics import mean, stdev
from typing import Any

import numpy as np
import polars as pl
from filelock import FileLock, Timeout

import seqa_datasets
from medbiasx_trainer.presets import PRESETS
from seqa_bench.display.table import Table, markdown
from seqa_bench.experiments import measure, measure_generative
from seqa_bench.report.plots import histogram
from seqa_core.cache import digest
from seqa_core.writes import write_json
from seqa_metrics.normalization import normalize_answers

STANDARD = ("slake", "vqa-rad-framed")
BIASED = ("slake-bias", "vqa-rad-bias")
SKEWED = ("slake-mostly-yes", "slake-mostly-no")
SCREENING = ("slake-screening", "vqa-rad-screening")
SCREENING_SHARE_OF_NO = 0.87
REWORDED_TESTS = {"slake": ["slake-ld"], "vqa-rad": ["vqa-rad-ld", "vqa-rad-human"]}
ACCURACIES = ("accuracy", "accuracy_open", "accuracy_closed")
LOOKING = ("balanced_yes_no", "pair_accuracy")


@dataclass(frozen=True)
class Row:
    """A line of a table. `part` leads to other figures than the chosen rule's, such as `("by_prior", "balanced")`."""

    label: str
    train: str
    settings: dict[str, Any] = field(default_factory=dict)
    seeds: int = 1
    test: str | None = None
    part: tuple[str, ...] = ()


FUSIONS = {f"{fusion}, ce": {"fusion": fusion, "method": "ce"} for fusion in ("san", "mfb", "ban", "updn")}
METHODS = {method: {"method": method} for method in ("ce", "rubi", "lpf", "gge", "rmlvqa")}
FORMS = {f"medbiasx, {form}": {"form": form, "swap_weight": 0} for form in ("literal", "released")}
NO_SWAPS = {"swap_weight": 0}
ABLATIONS = {
    "neither": {"ecc_weight": 0, "ddc_weight": 0},
    "ECC": {"ddc_weight": 0},
    "DDC": {"ecc_weight": 0},
    "both": {},
}
PAPER = {"preset": "paper", "bf16": True}
BEST = {"preset": "best"}
SMOLVLM = {"model": "HuggingFaceTB/SmolVLM-256M-Instruct", "tiles": False}
TUNED = SMOLVLM | {"method": "ce", "num_train_epochs": 2}
TWO_PHRASINGS = TUNED | {"phrasings": 2}
SWAPPED = TUNED | {"prior": "balanced"}
SMOLVLM_ROWS = [
    Row("LoRA, two phrasings with consistency", "slake-ld", TWO_PHRASINGS),
    Row("LoRA, two phrasings", "slake-ld", TWO_PHRASINGS | {"consistency_weight": 0}),
    Row("LoRA", "slake", TUNED, test="slake-ld"),
    Row("zero-shot", "slake-ld", SMOLVLM),
]
CE_WITH_SWAPS = SWAPPED | {"swap_weight": 3}
MEDBIASX_WITH_SWAPS = SWAPPED | {"method": "medbiasx"}
SMOLVLM_SKEWED_ROWS = [
    Row("LoRA", "slake-mostly-yes", TUNED),
    Row("ce with swaps", "slake-mostly-yes", CE_WITH_SWAPS),
    Row("the same, shuffled images", "slake-mostly-yes", CE_WITH_SWAPS, part=("shuffled",)),
    Row("medbiasx with swaps", "slake-mostly-yes", MEDBIASX_WITH_SWAPS),
    Row("the same, shuffled images", "slake-mostly-yes", MEDBIASX_WITH_SWAPS, part=("shuffled",)),
]
BEST_ROWS = [
    Row("best", "slake-ld", BEST, seeds=3),
    Row("best, on validation too", "slake-ld", BEST | {"train_on_validation": True}, seeds=3),
    Row("best", "vqa-rad-framed", BEST),
    Row("best", "vqa-rad", BEST),
]


def comparison(names: tuple[str, ...]) -> list[Row]:
    variants: dict[str, Any] = FUSIONS | METHODS | FORMS | {"default": {}}
    return [Row(label, name, settings) for name in names for label, settings in variants.items()]


def each_head(name: str, label: str, settings: dict[str, Any], priors: tuple[str, ...], seeds: int) -> list[Row]:
    return [Row(f"{label}, {prior}", name, settings, seeds, part=("by_prior", prior)) for prior in priors]


def bias_rows(name: str) -> list[Row]:
    shuffled = Row("default, shuffled images", name, seeds=3, part=("shuffled",))
    rmlvqa = Row("rmlvqa", name, METHODS["rmlvqa"], seeds=3)
    return [*each_head(name, "default", {}, ("reversed", "balanced", "same", "average"), 3), shuffled, rmlvqa]


def skewed_rows(name: str) -> list[Row]:
    return [
        Row("default", name, seeds=3),
        Row("default, shuffled images", name, seeds=3, part=("shuffled",)),
        *(Row(label, name, settings, 3 if label == "ce" else 1) for label, settings in METHODS.items()),
        Row("medbiasx, no swaps", name, NO_SWAPS),
        Row("ce with swaps", name, {"method": "ce", "swap_weight": 3}),
    ]


def reworded_rows(name: str) -> list[Row]:
    return [
        Row("default", train, seeds=3, test=test) for test in REWORDED_TESTS[name] for train in (name, f"{name}-ld")
    ]


def paper_rows(name: str) -> list[Row]:
    return [Row("paper", name, PAPER), *each_head(name, "paper", PAPER, ("average",), 1)]


TABLES: dict[str, tuple[list[Row], tuple[str, ...]]] = {
    "headline": ([Row("default", name, seeds=3) for name in (*BIASED, *STANDARD, "vqa-rad")], ACCURACIES),
    "skewed": ([row for name in SKEWED for row in skewed_rows(name)], ("accuracy", *LOOKING)),
    "screening": (
        [Row(label, name, {"method": label}, 3) for name in SCREENING for label in ("medbiasx", "ce")],
        ("accuracy", "balanced_yes_no"),
    ),
    "bias": ([row for name in BIASED for row in bias_rows(name)], (*ACCURACIES, "balanced_yes_no")),
    "biased": (comparison(BIASED), (*ACCURACIES, "balanced_yes_no")),
    "standard": (comparison(STANDARD), ACCURACIES),
    "ablation": (
        [Row(label, "slake-bias", NO_SWAPS | settings, 3) for label, settings in ABLATIONS.items()],
        ACCURACIES,
    ),
    "margin": (
        [Row(f"m = {m}", "slake-bias", NO_SWAPS | ({} if m == 1 else {"ecc_margin": m})) for m in (0, 0.5, 1, 1.5, 2)],
        ACCURACIES,
    ),
    "paper": ([row for name in (*BIASED, *STANDARD) for row in paper_rows(name)], ACCURACIES),
    "seqa": (
        [row for name in REWORDED_TESTS for row in reworded_rows(name)],
        ("originals", "tar_sc", "inconsistent", "all_correct"),
    ),
    "best": (BEST_ROWS, ("originals", "where", "tar_sc", "inconsistent")),
    "smolvlm": (SMOLVLM_ROWS, ("originals", "tar_sc", "inconsistent", "all_correct")),
    "smolvlm-skewed": (SMOLVLM_SKEWED_ROWS, ("accuracy", *LOOKING)),
}


@cache
def read(name: str, source: tuple[str, ...]) -> seqa_datasets.Corpus:
    if name in SCREENING:
        return screening_table(name, read(name.removesuffix("-screening"), source))
    return seqa_datasets.read(name, source)


def screening_table(name: str, corpus: seqa_datasets.Corpus) -> seqa_datasets.Corpus:
    """The yes/no rows of train and test, with so few "yes" kept that "no" is as common as in screening."""
    rows = corpus.rows.with_columns(answer=normalize_answers(corpus.rows["answer"]))
    parts = []
    for split in ("train", "test"):
        no, yes = (rows.filter(split=split, answer=answer) for answer in ("no", "yes"))
        kept = round(no.height * (1 - SCREENING_SHARE_OF_NO) / SCREENING_SHARE_OF_NO)
        parts += [no, yes[np.random.default_rng(0).permutation(yes.height)[:kept]]]
    return seqa_datasets.Corpus(replace(corpus.about, name=name), pl.concat(parts))


def result(row: Row, seed: int, out: Path, source: tuple[str, ...]) -> dict[str, Any] | None:
    """One trained model's figures for this row; `None` while another process is training it."""
    test = row.test or row.train
    recipe = PRESETS[row.settings.get("preset", "default")] | row.settings
    path = out / "results" / f"{row.train}-{digest(recipe)[:8]}-{seed}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    with suppress(Timeout), FileLock(path.with_suffix(".lock"), timeout=0):
        if not path.exists():
            print(f"Training {row.label} on {row.train}, seed {seed}", file=sys.stderr)
            tests = [read(name, source) for name in test_names(row)]
            measured: Any = measure_generative if "model" in row.settings else measure
            scratch = path.with_suffix("")
            write_json(path, measured(read(row.train, source), tests, scratch, seed=seed, **row.settings))
            shutil.rmtree(scratch, ignore_errors=True)
    if not path.exists():
        return None
    figures = json.loads(path.read_text())[test]
    for name in row.part:
        figures = figures[name]
    return figures


def test_names(row: Row) -> list[str]:
    """Every test that any table wants of this row's model, so that it is trained once."""
    rows = (other for rows, _ in TABLES.values() for other in rows)
    same_model = (other for other in rows if (other.train, other.settings) == (row.train, row.settings))
    return list(dict.fromkeys(other.test or other.train for other in same_model))


def cell(values: list[float | None]) -> str:
    known = [100 * value for value in values if value is not None]
    if not known:
        return "-"
    return f"{mean(known):.1f} ± {stdev(known):.1f}" if len(known) > 1 else f"{known[0]:.1f}"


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
            rules = ", ".join(sorted({run["prior"] for run in runs if "prior" in run}))
            figures = [cell([run[column] for run in runs]) for column in columns]
            lines.append([data, row.label, rules, str(len(runs)), *figures])
            if name == "seqa" and runs:
                counts = {int(level): count for level, count in runs[0]["consistency_histogram"].items()}
                histogram(counts).savefig(args.out / f"consistency-{row.train}-on-{row.test}.pdf")
        text = markdown(Table(name, ["Data", "Model", "Rule", "Seeds", *columns], lines))
        (args.out / f"{name}.md").write_text(text, encoding="utf-8")
        print(text, flush=True)


if __name__ == "__main__":
    main()
