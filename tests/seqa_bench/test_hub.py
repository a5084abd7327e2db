import json
import shutil
from pathlib import Path

import datasets
import pytest

import seqa_datasets
from seqa_bench.release import plan_release
from seqa_core import SeqaError
from seqa_metrics.registration import MODULE_NAMES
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


@pytest.fixture
def sources(slake_files):
    """Options that give `seqa publish` a small made-up copy of each dataset's source files."""
    Path("rad/images").mkdir(parents=True)
    Path("path").mkdir()
    picture(1).save("rad/images/a.jpg")
    row = {"image_name": "a.jpg", "question": "Is there a mass?", "answer": "no", "answer_type": "CLOSED"}
    row |= {"question_type": "PRES", "qid_linked_id": "x", "question_relation": "NULL"}
    rows = [row | {"qid": 1, "phrase_type": "freeform"}, row | {"qid": 2, "phrase_type": "test_freeform"}]
    Path("rad/VQA_RAD Dataset Public.json").write_text(json.dumps(rows))
    image = {"bytes": Path("rad/images/a.jpg").read_bytes(), "path": None}
    for split in ("train", "validation", "test"):
        table = datasets.Dataset.from_dict({"image": [image], "question": ["what is present?"], "answer": ["bone"]})
        table.to_parquet(f"path/{split}.parquet")
    return [f"--from=slake={slake_files}", "--from=vqa-rad=rad", "--from=path-vqa-ld=path"]


def test_one_command_publishes_everything_and_resumes(hub, seqa, python, sources):
    hub.uploads_allowed = 4
    stopped = seqa("publish", "seqa", *sources, check=False, **hub.environment)
    assert stopped.returncode == 1 and "Push again" in stopped.stderr and "Traceback" not in stopped.stderr
    assert "copyright stays with their publishers" in stopped.stderr
    assert hub.commits == ["seqa/path-vqa-ld"]

    hub.uploads_allowed = None
    finished = seqa("publish", "seqa", **hub.environment)  # The builds are there, so it needs no sources.
    names = ["path-vqa-ld", "slake-ld", "vqa-rad-ld", *MODULE_NAMES]
    assert hub.commits == [f"seqa/{name}" for name in names] and len(finished.stdout.split()) == len(names)
    assert len(hub.uploads) == len(set(hub.uploads)) == 8
    assert all(repo["private"] for repo in hub.repos.values())

    fingerprint = seqa_datasets.read("seqa/slake-ld").fingerprint
    shutil.rmtree("seqa")
    script = """
import evaluate, seqa_datasets
rows = datasets.load_dataset("seqa/slake-ld")["test"]
metric = evaluate.load("seqa/tar_sc", download_config=datasets.DownloadConfig(token=True))
score = metric.compute(predictions=["yes"] * len(rows), references=rows["answer"], group_ids=rows["group_id"])
print(len(rows), score["tar_sc"], seqa_datasets.read("seqa/slake-ld").fingerprint)
"""
    assert python("-c", NO_VIEWER + script, **hub.environment).stdout.split() == ["22", "0.5", fingerprint]


def test_publishing_checks_every_repository_before_it_builds(hub, seqa, sources):
    hub.repos["space", "me/tar_sc"] = {"private": False, "files": {}}
    result = seqa("publish", "me", *sources, check=False, **hub.environment)
    assert "me/tar_sc exists and is public" in result.stderr
    assert len(hub.repos) == 1 and not Path("seqa").exists()


def test_a_plan_says_what_it_will_do_and_refuses_what_it_cannot(slake_files):
    plan = plan_release("me", {"slake": slake_files}, ["path-vqa", "anqa"], public=True).describe()
    assert "PUBLIC" in plan and f"from {slake_files}" in plan and "from a download" in plan
    assert "path-vqa" not in plan and "anqa" not in plan and "me/anqi" in plan
    for arguments, cause in [
        (("me/data",), "not a namespace"),
        (("me", {"slak": slake_files}), "Did you mean 'slake-ld'"),
        (("me", {"slake": "nowhere"}), "nowhere does not exist"),
        (("me", {"slake": slake_files}, ["slake-ld"]), "no effect"),
    ]:
        with pytest.raises(SeqaError, match=cause):
            plan_release(*arguments)
    seqa_datasets.build("slake", slake_files, "seqa/slake-ld")
    with pytest.raises(SeqaError, match="holds other data"):
        plan_release("me")
