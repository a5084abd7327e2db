import json
import shutil
from pathlib import Path

import pytest

from seqa_bench.cli.options import NAMES


def test_on_the_demo_medbiasx_beats_cross_entropy(seqa):
    """The whole default path, with the real backbone."""
    accuracy = {}
    for method in ("medbiasx", "ce"):
        result = seqa("run", "--method", method, "--out", method)
        assert "synthetic" in result.stdout and "TAR-SC" in result.stdout and "loss" not in result.stdout
        accuracy[method] = json.loads(Path(method, "scores.json").read_text())["accuracy"]
    assert accuracy["medbiasx"] > accuracy["ce"] + 0.05
    assert "data:image/svg+xml" in Path("ce/report.html").read_text()


def test_a_second_run_redoes_only_what_changed(seqa, slake_files, tiny_flags):
    def redone(*more):
        result = seqa("run", "slake", "--from", slake_files, *tiny_flags, "--epochs", 1, *more)
        return [
            stage for stage in ("dataset", "model", "predictions") if f"Making runs/slake/{stage}." in result.stderr
        ]

    assert redone() == ["dataset", "model", "predictions"]
    assert redone() == []
    Path("runs/slake/predictions.jsonl").write_text("")
    assert redone() == ["predictions"]
    assert redone("--seed", 1) == ["model", "predictions"]


def test_the_stages_one_by_one(seqa, slake_files, tiny_flags):
    assert seqa("build", "slake", "--from", slake_files).stdout == "seqa/slake\n"
    seqa("augment", "slake", "--out", "ld", "--count", 3)
    seqa("train", "ld", "--out", "model", *tiny_flags, "--method", "ce", "--epochs", 150)
    seqa("predict", "model", "ld", "--split", "train", "--out", "p.jsonl")
    scores = json.loads(seqa("score", "p.jsonl", "--json", "--report", "r.html").stdout)
    assert (scores["rows"], scores["groups"], scores["scorer"], scores["tar_sc"]) == (8, 2, "exact", 1)
    assert "100.0%" in Path("r.html").read_text()


@pytest.mark.parametrize(
    ("damage", "name", "named"),
    [
        (shutil.rmtree, "slake", "source does not exist"),
        (lambda folder: shutil.rmtree(folder / "imgs"), "slake", "xmlab0/source.jpg"),
        (lambda folder: (folder / "test.json").unlink(), "slake", "test.json"),
        (lambda folder: (folder / "imgs/xmlab1/source.jpg").unlink(), "slake", "xmlab1/source.jpg is missing"),
        (lambda folder: (folder / "imgs/xmlab1/source.jpg").write_text("x"), "slake", "xmlab1/source.jpg cannot be"),
        (lambda folder: (folder / "train.json").write_text('[{"qid":'), "slake", "train.json is not valid JSON"),
        (lambda folder: None, "slak", "Unknown dataset 'slak'. Did you mean 'slake'?"),
    ],
)
def test_a_mistake_gets_a_short_message_that_names_it(seqa, slake_files, damage, name, named):
    damage(slake_files)
    result = seqa("run", name, "--from", slake_files, check=False)
    assert result.returncode == 1 and not result.stdout
    assert named in result.stderr.splitlines()[-1] and len(result.stderr.splitlines()) <= 2
    assert not Path("runs").exists()


@pytest.mark.parametrize("arguments", [["--help"], ["score", "p.jsonl", "--report", "r.html"]])
def test_help_and_scoring_load_no_torch(python, arguments):
    row = {"id": "1", "group_id": "1", "answer": "a", "answer_type": "open", "prediction": "a"}
    Path("p.jsonl").write_text(json.dumps(row))
    imported = python("-X", "importtime", "-m", "seqa_bench.cli", *arguments).stderr
    assert " typer" in imported and " torch" not in imported


def test_help_lists_every_dataset():
    import seqa_datasets

    assert sorted(NAMES.split(", ")) == list(seqa_datasets.NAMES)
