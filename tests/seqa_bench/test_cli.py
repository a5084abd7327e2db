import json
import shutil
from pathlib import Path
from statistics import mean, stdev

import pytest
from safetensors.torch import load_file, save_file

import seqa_datasets
from seqa_bench.cli.options import NAMES
from seqa_bench.models import Options
from seqa_bench.models.saved import SavedModel
from seqa_bench.predictions import predict
from seqa_bench.training import Recipe, train, train_seeds
from seqa_bench.workflow import run


def test_on_the_demo_the_default_finds_the_rare_answer_in_the_image(seqa):
    """The whole default path, with the real backbone."""
    result = seqa("run")
    assert "synthetic" in result.stdout and "TAR-SC" in result.stdout and "loss" not in result.stdout
    (model,) = json.loads(Path("runs/demo/scores.json").read_text())["models"]
    assert model["balanced_yes_no"] > 0.75 and model["pair_accuracy"] > 0.5 and model["uses_image"]
    assert "validation clearly prefers it" in model["rule"]
    for place in (
        result.stdout,
        Path("runs/demo/report.html").read_text(),
        Path("runs/demo/model/README.md").read_text(),
    ):
        assert model["rule"] in " ".join(place.split())  # The terminal wraps its lines.


def test_seeds_give_a_mean_and_spread_and_the_prior_can_change_at_prediction(seqa, tiny_flags):
    result = seqa("run", "--seeds", "0,1", "--epochs", 1, "--count", 1, "--prior", "same", *tiny_flags)
    scores = json.loads(Path("runs/demo/scores.json").read_text())
    accuracies = [model["accuracy"] for model in scores["models"]]
    assert scores["seeds"]["accuracy"] == {"mean": mean(accuracies), "sd": stdev(accuracies)}
    assert "±" in result.stdout

    model, before = Path("runs/demo/seed-1/model"), Path("runs/demo/seed-1/model/config.json").read_text()
    rows = predict(model, seqa_datasets.read("demo"), options=Options(prior="reversed")).filter(answer_type="closed")
    assert rows["rule"][0].startswith("reversed (the cosine head)") and (model / "config.json").read_text() == before


def test_training_several_seeds_reports_validation(demo, tiny):
    scores = train_seeds(demo, Path("models"), Recipe(settings=tiny | {"max_steps": 3}), [4, 7])
    assert scores["seeds"]["eval_accuracy"]["mean"] == mean(
        each["eval_accuracy"] for each in scores["by_seed"].values()
    )
    assert Path("models/seed-4/model.safetensors").read_bytes() != Path("models/seed-7/model.safetensors").read_bytes()


def test_a_hugging_face_model_is_tested_before_and_after(demo, models):
    recipe = Recipe(model=models["chat"], settings={"max_steps": 2, "validation_groups": 2})
    before, after = run(demo, Path("run"), recipe, count=1, groups=3)["models"]
    assert (before["name"], after["name"]) == ("before", "LoRA") and "difference" in after


def test_a_second_run_redoes_only_what_changed(slake_files, tiny, caplog):
    backbone = Path(shutil.copytree(tiny["backbone"], "backbone"))

    def redone(seed=0):
        caplog.clear()
        with caplog.at_level("INFO", "seqa"):
            recipe = Recipe(seed=seed, settings=tiny | {"max_steps": 1, "backbone": str(backbone)})
            run(seqa_datasets.read("slake", slake_files), Path("run"), recipe)
        return [stage for stage in ("dataset", "model", "scores.json") if f"Making run/{stage}." in caplog.text]

    assert redone() == ["dataset", "model", "scores.json"]
    for folder in ("dataset", "model"):
        Path("run", folder, "README.md").write_text("My own card.")
    assert redone() == []
    Path("run/predictions.jsonl").write_text("")
    assert redone() == ["scores.json"]
    weights = load_file(backbone / "model.safetensors")
    save_file({name: value + 1 for name, value in weights.items()}, backbone / "model.safetensors")
    assert redone() == ["model", "scores.json"]
    assert redone(seed=1) == ["model", "scores.json"]
    assert Path("run/model/README.md").read_text() == "My own card."


def test_two_runs_with_one_output_dir_never_share_a_checkpoint(demo, tiny):
    settings = tiny | {"max_steps": 2, "output_dir": "ck", "save_strategy": "epoch"}
    for method in ("medbiasx", "ce"):
        train(demo, Path(method), Recipe(method, settings=settings))
    assert Path("ce/model.safetensors").read_bytes() != Path("medbiasx/model.safetensors").read_bytes()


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
    assert sorted(NAMES.split(", ")) == list(seqa_datasets.NAMES)


def test_training_prints_its_figures_only_when_verbose(seqa, tiny_flags):
    command = ["train", "demo", "--set=max_steps=2", "--set=train_on_validation=true", *tiny_flags]
    quiet, verbose = seqa(*command, "--out=quiet"), seqa(*command, "--out=verbose", "--verbose")
    assert quiet.stdout == "quiet\n" and "loss_ce" in verbose.stderr
    assert not [word for word in ("{", "loss_ce", "Loading weights", "model shards") if word in quiet.stderr]
    assert "loss_ce" in Path("quiet/trainer_state.json").read_text()
    assert SavedModel("quiet").name == "quiet (trained on validation too)"
