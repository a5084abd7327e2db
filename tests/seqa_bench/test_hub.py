import json
from pathlib import Path

import datasets
import pytest

import seqa_datasets

# The Hub's dataset viewer is a second host, which the fake does not play.
NO_VIEWER = "import datasets; datasets.config.USE_PARQUET_EXPORT = False\n"


def test_a_run_is_pushed_and_loads_from_an_empty_cache(hub, seqa, python, slake_files, tiny_flags):
    # Long enough that no answer is a near tie, which the rounding of cached features could tip.
    training = ["--epochs", 80, "--set=learning_rate=0.01", *tiny_flags]
    seqa("run", "slake", "--from", slake_files, "--out", "run", *training)
    for folder in ("dataset", "model"):
        Path("run", folder, "private-notes.txt").write_text("mine")
    for what, repo in (("run/dataset", "seqa/slake-ld"), ("run", "me/model"), ("tar_sc", "me/my_metric")):
        seqa("push", what, repo, **hub.environment)
    assert [repo["private"] for repo in hub.repos.values()] == [True] * 3
    assert not any("private" in name for repo in hub.repos.values() for name in repo["files"])
    card = hub.repos["model", "me/model"]["files"]["README.md"].decode()
    assert all(fact in card for fact in ("not for clinical use", "Liu et al.", "cc-by-4.0", "medbiasx", "test tar_sc"))

    script = """
import json, evaluate, medbiasx_trainer, seqa_datasets, transformers
rows = datasets.load_dataset("seqa/slake-ld")["test"]
ask = transformers.pipeline("medical-vqa", model="me/model")
answers = [ask(image=row["image"], question=row["question"])[0]["answer"] for row in rows]
metric = evaluate.load("me/my_metric", download_config=evaluate.utils.file_utils.DownloadConfig(token=True))
score = metric.compute(predictions=answers, references=rows["answer"], group_ids=rows["group_id"])["tar_sc"]
print(json.dumps([list(rows["question"]), answers, score, seqa_datasets.read("seqa/slake-ld").fingerprint]))
"""
    questions, answers, score, fingerprint = json.loads(python("-c", NO_VIEWER + script, **hub.environment).stdout)
    local = [json.loads(line) for line in Path("run/predictions.jsonl").read_text().splitlines()]
    scores = json.loads(Path("run/scores.json").read_text())
    assert (questions, answers) == ([row["question"] for row in local], [row["prediction"] for row in local])
    assert (score, fingerprint) == (scores["tar_sc"], scores["fingerprint"])


@pytest.mark.parametrize(
    ("repo", "token", "cause"),
    [
        ("me/data", "", "not logged in"),
        ("me/data", "hf_wrong", "HTTP 401"),
        ("other/data", None, "cannot write to 'other'"),
        ("me/open", None, "exists and is public"),
    ],
)
def test_a_refusal_comes_before_any_upload(hub, seqa, slake_files, repo, token, cause):
    hub.repos["dataset", "me/open"] = {"private": False, "files": {}}
    environment = hub.environment | ({} if token is None else {"HF_TOKEN": token})
    result = seqa("push", seqa_datasets.build("slake", slake_files), repo, check=False, **environment)
    assert result.returncode == 1 and cause in result.stderr and "Traceback" not in result.stderr
    assert hub.repos == {("dataset", "me/open"): {"private": False, "files": {}}}


def test_the_trainer_pushes_only_the_model_and_in_private(hub, python, tiny):
    script = Path(__file__).parents[2] / "scripts" / "train.py"
    flags = [f"--{name}={value}" for name, value in tiny.items()]
    python(
        script, "--output_dir=out", "--max_steps=2", "--save_strategy=epoch", "--push_to_hub", *flags, **hub.environment
    )
    repo = hub.repos["model", "me/out"]
    assert repo["private"] and "model.safetensors" in repo["files"] and not any("/" in name for name in repo["files"])


def test_any_hub_dataset_can_be_read(hub, python, demo):
    rows = demo.split("test").head(8)
    table = datasets.Dataset.from_dict(
        {
            "img": [{"bytes": Path(path).read_bytes(), "path": None} for path in rows["image"]],
            "query": rows["question"],
            "label": [0, 1] * 4,
            "site": ["Ward 7"] * 8,
        },
        datasets.Features(
            img=datasets.Image(),
            site=datasets.Value("string"),
            query=datasets.Value("string"),
            label=datasets.ClassLabel(names=["no", "yes"]),
        ),
    )
    table.to_parquet("test.parquet")
    for name, private in (("other/data", False), ("me/data", True)):
        hub.repos["dataset", name] = {
            "private": private,
            "files": {"data/test.parquet": Path("test.parquet").read_bytes()},
        }
    script = """
import seqa_datasets
for name in ("other/data", "me/data"):
    rows = seqa_datasets.read(name).split("test")
    print(rows["answer"][1], rows["image"].n_unique(), "site" in rows.columns)
"""
    # Only a dataset that is public already keeps its other columns.
    assert python("-c", NO_VIEWER + script, **hub.environment).stdout.splitlines() == ["yes 2 True", "yes 2 False"]
