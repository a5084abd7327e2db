"""Rows that keep their options in the question, and a letter as the answer."""

import re
from pathlib import Path

import polars as pl

import seqa_datasets
from seqa_bench.evaluation.testing import evaluate_models
from seqa_bench.scoring import score_files


def always_a(images, questions):
    return ["A"] * len(questions)


def letter_of_femur(images, questions):
    return [re.search(r"\((\w)\) Femur", question)[1] for question in questions]


def says_femur(images, questions):
    return ["It is the femur."] * len(questions)


def test_options_in_the_question_are_rotated_in_place(demo):
    rows = {
        "image": demo.rows["image"].unique(maintain_order=True)[:3],
        "question": ["Which bone? (A) Ulna (B) Femur (C) Tibia"] * 3,
        "label": [["B"], ["B"], ["A", "B"]],
    }
    pl.DataFrame(rows).write_ndjson("table.jsonl")
    assert sorted(seqa_datasets.read("table.jsonl").rows["answer"]) == ["A, B", "B", "B"]

    models = evaluate_models([always_a, letter_of_femur, says_femur], "table.jsonl", "out", ["options"])["models"]
    probed = [model["probes"]["options"] for model in models]
    assert [(probe["probed"], probe["failure_rate"]) for probe in probed] == [(2, 1), (2, 0), (2, 0)]
    asked = pl.read_ndjson("out/always_a/predictions-options.jsonl")["question"]
    assert set(asked) == {"Which bone? (A) Femur (B) Tibia (C) Ulna", "Which bone? (A) Tibia (B) Ulna (C) Femur"}
    files = [Path("out", name, "predictions-options.jsonl") for name in ("always_a", "letter_of_femur")]
    assert [result.scores["accuracy"] for result in score_files(files)] == [0.5, 1]
