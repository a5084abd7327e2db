"""Whatever goes wrong, no result is wrong, nothing is lost, and a rerun recovers."""

import json
import os
import re
import resource
import shutil
import struct
import subprocess
import sys
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from PIL import Image

import seqa_datasets
from seqa_bench.scoring import score_files
from seqa_bench.training import Recipe, train
from seqa_bench.workflow import run
from seqa_core import SeqaError
from seqa_core.images import open_image
from seqa_core.tables import read_table

SEQA = [sys.executable, "-m", "seqa_bench.cli"]
KILL = """
import importlib, os, sys
import seqa_bench.cli, seqa_bench.training
seqa_bench.training.CHECKPOINT_SECONDS = 0
module, name, calls = sys.argv.pop(1).split(":")
owner = importlib.import_module(module)
*parents, name = name.split(".")
for parent in parents:
    owner = getattr(owner, parent)
original, left = getattr(owner, name), [int(calls)]
def dying(*args, **kwargs):
    left[0] -= 1
    return original(*args, **kwargs) if left[0] else os.kill(os.getpid(), 9)
setattr(owner, name, dying)
seqa_bench.cli.main()
"""


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SEQA_CACHE", str(tmp_path / "cache"))


def content(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("command", "moment"),
    [
        ("build slake", "pathlib:Path.write_bytes:2"),
        ("augment slake", "seqa_datasets.folder:_write_split:2"),
        ("export slake --format m2i2", "PIL.Image:Image.save:2"),
    ],
)
def test_a_killed_data_command_leaves_the_old_folder(python, seqa, slake_files, command, moment):
    arguments = [*command.split(), "--from", slake_files, "--out", "out"]
    seqa(*arguments)
    before = content("out")
    assert python("-c", KILL, moment, *arguments, check=False).returncode == -9
    assert content("out") == before
    seqa(*arguments)
    assert content("out") == before and not list(Path().glob(".out*"))


def test_a_run_killed_in_each_stage_ends_as_an_unbroken_one(python, seqa, slake_files, tiny, tiny_flags):
    arguments = ["run", "slake", "--from", slake_files, "--epochs", 6, "--verbose", *tiny_flags, "--out", "run"]
    for moment in ("transformers:TrainerState.save_to_json:4", "polars:DataFrame.write_ndjson:2"):
        result = python("-c", KILL, moment, *arguments, check=False)
        assert result.returncode == -9 and not Path("run/scores.json").exists()
    epochs = re.findall(r"\bepoch (\d+)", result.stderr)
    assert "1" not in epochs and "6" in epochs  # It resumed.
    seqa(*arguments)
    run(seqa_datasets.read("slake", slake_files), Path("whole"), Recipe(settings=tiny | {"num_train_epochs": 6}))
    for name in ("model/model.safetensors", "predictions.jsonl"):
        assert Path("run", name).read_bytes() == Path("whole", name).read_bytes()


@pytest.mark.parametrize("command", ["build", "augment", "train"])
def test_a_full_disk_is_an_error_and_loses_nothing(seqa, slake_files, tiny_flags, command):
    arguments = [command, "slake", "--from", str(slake_files), "--out", "out", *tiny_flags * (command == "train")]
    seqa(*arguments)
    before = content("out")

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    result = subprocess.run(SEQA + arguments, preexec_fn=no_room, capture_output=True, text=True)
    assert result.returncode == 1 and "Traceback" not in result.stderr and "too large" in result.stderr
    assert content("out") == before and not list(Path().glob(".out*"))


def test_a_read_only_output_is_refused_before_any_training(slake_files):
    Path("locked").mkdir(0o555)
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*as_a_user, *SEQA, "train", "slake", "--from", slake_files, "--out", "locked/model"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1 and "locked is read-only" in result.stderr.splitlines()[-1]


def test_two_commands_can_share_one_cache(seqa, tiny_flags):
    with ThreadPoolExecutor(2) as pool:
        list(
            pool.map(
                lambda out: seqa("train", "demo", "--epochs", 1, *tiny_flags, "--out", out, OMP_NUM_THREADS="1"), "ab"
            )
        )
    assert Path("a/model.safetensors").read_bytes() == Path("b/model.safetensors").read_bytes()


def test_every_damaged_cache_file_is_made_again(slake_files, tiny):
    shutil.make_archive(slake_files / "imgs", "zip", slake_files, "imgs")
    shutil.rmtree(slake_files / "imgs")

    def results():
        corpus = seqa_datasets.read("slake", slake_files)
        train(corpus, Path("model"), Recipe(settings=tiny | {"num_train_epochs": 2}))
        rows = seqa_datasets.load("slake", slake_files)["test"][:]
        return Path("model/model.safetensors").read_bytes(), rows, seqa_datasets.read("demo").fingerprint

    before = results()
    for path in (path for path in Path("cache").rglob("*") if path.is_file()):
        damaged = bytes(byte ^ (place > path.stat().st_size // 2) for place, byte in enumerate(path.read_bytes()))
        path.unlink()
        path.write_bytes(damaged)
    assert results() == before


def test_an_image_changed_under_its_name_redoes_the_run(slake_files, tiny):
    def weights():
        run(seqa_datasets.read("slake", slake_files), Path("run"), Recipe(settings=tiny | {"num_train_epochs": 2}))
        return Path("run/model/model.safetensors").read_bytes()

    before = weights()
    Image.new("L", (64, 64), 255).save(slake_files / "imgs/xmlab0/source.jpg")
    assert weights() != before


@pytest.mark.parametrize(
    "command",
    [
        "build demo --out mine",
        "augment demo --out mine",
        "split demo --out mine",
        "train demo --out mine",
        "run demo --out mine",
        "export demo --format m2i2 --out mine",
        "predict model demo --out mine/notes.jsonl",
        "score mine/notes.jsonl --report mine/notes.jsonl",
    ],
)
def test_no_command_overwrites_what_it_did_not_write(seqa, command):
    Path("mine").mkdir()
    Path("mine/notes.jsonl").write_text('{"answer": "a", "prediction": "a"}')
    before, result = content("mine"), seqa(*command.split(), check=False)
    assert result.returncode == 1 and "mine" in result.stderr and content("mine") == before


def test_an_archives_paths_stay_inside_it(slake_files, tmp_path):
    with zipfile.ZipFile("slake.zip", "w") as archive:
        archive.writestr("../../../escaped.txt", "out")
        for name, data in content(slake_files).items():
            archive.writestr(name, data)
    assert seqa_datasets.read("slake", "slake.zip").rows.height == 6
    (escaped,) = tmp_path.rglob("escaped.txt")
    assert escaped.parent.parent.name == "unzipped"


def test_input_past_a_limit_is_refused(slake_files, monkeypatch):
    Image.new("1", (1, 1)).save("huge.png")
    png = bytearray(Path("huge.png").read_bytes())
    png[16:24] = struct.pack(">II", 9000, 9000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    Path("huge.png").write_bytes(png)
    with pytest.raises(SeqaError, match="80,000,000 pixels"):
        open_image("huge.png")
    for depth in (300, 100_000):
        Path("deep.json").write_text('[{"a": ' + "[" * depth + "]" * depth + "}]")
        with pytest.raises(SeqaError, match=r"deep.json.*(nest|depth|recursion)"):
            read_table(Path("deep.json"))
    Path("long.json").write_text(json.dumps([{"answer": "a", "prediction": "a" * 100_001}]))
    with pytest.raises(SeqaError, match="100,000 characters"):
        score_files([Path("long.json")])
    (slake_files / "test.json").write_text((slake_files / "test.json").read_text().replace("mass", "m" * 2000))
    with pytest.raises(SeqaError, match="2,000 characters"):
        seqa_datasets.read("slake", slake_files)
    monkeypatch.setattr("seqa_core.limits.ARCHIVE_FILES", 3)
    with pytest.raises(SeqaError, match="which is the limit"):
        seqa_datasets.read("slake", shutil.make_archive("many", "zip", slake_files))
