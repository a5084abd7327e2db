import json
from pathlib import Path

import datasets
import pytest

import seqa_datasets
from tests.hospital import picture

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
    assert hub.repos["model", "me/model"]["files"]["model.safetensors"] in hub.large_files.values()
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


def files_of(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_earlier_layouts_open_and_a_push_replaces_one_with_shards_that_load_in_a_few_requests(hub, python, demo):
    folder = seqa_datasets.build("demo")
    first_format = Path(__file__).parents[1] / "format_1" / "dataset"
    hub.repos["dataset", "me/first"] = {"private": True, "files": files_of(first_format)}
    hub.repos["dataset", "me/demo"] = {"private": True, "files": files_of(folder) | {"LICENSE": b"Mine"}}
    assert len(demo.image_digests) > 100  # So they could not be deleted one by one in a commit.
    card = folder / "README.md"
    card.write_text(card.read_text() + "My own words.")
    picture(0).save("only.png")
    Path("one.csv").write_text("image,question,answer,split\nonly.png,Is it?,yes,test\n")
    script = """
import seqa_datasets
from seqa_bench.publishing import push
print(seqa_datasets.read("me/first").fingerprint, seqa_datasets.read("me/demo").fingerprint)
push("seqa/demo", "me/demo")
push(seqa_datasets.build("one.csv"), "me/one")
print(seqa_datasets.read("me/demo").fingerprint, len(datasets.load_dataset("me/one")["test"]["image"]))
"""
    printed = python("-c", NO_VIEWER + script, **hub.environment).stdout.split()
    fingerprint = seqa_datasets.read(folder).fingerprint
    assert printed == [seqa_datasets.read(first_format).fingerprint, fingerprint, fingerprint, "1"]
    files = hub.repos["dataset", "me/demo"]["files"]
    shards = {f"shards/{split}-00000.parquet" for split in demo.splits}
    assert set(files) == {"LICENSE", "README.md", "seqa.json", *shards}
    assert all(files[name] in hub.large_files.values() for name in shards)
    assert files["README.md"].endswith(b"My own words.") and "shards" not in card.read_text()

    hub.requests.clear()
    script = "print(datasets.load_dataset('me/demo')['test'][-1]['image'].size)"
    empty_caches = {name: f"new/{name}" for name in ("HF_HOME", "HF_HUB_CACHE", "HF_DATASETS_CACHE")}
    assert python("-c", NO_VIEWER + script, **hub.environment | empty_caches).stdout == "(96, 96)\n"
    assert len(hub.requests) < 20
