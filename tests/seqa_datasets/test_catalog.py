import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

import seqa_datasets
from seqa_bench.cli import app
from seqa_core import SeqaError
from tests.hospital import MARKER, format_1_folder, picture


def own_folder(name):
    Path(name).mkdir()
    picture(0).save(f"{name}/a.png")
    Path(name, "test.csv").write_text("image,question,answer,Akte\na.png,Is it mine?,yes,17\n")


@pytest.mark.parametrize("open_it", [seqa_datasets.read, seqa_datasets.build])
def test_a_folder_named_like_a_published_dataset_is_not_ignored(open_it):
    own_folder("demo")
    with pytest.raises(SeqaError, match=r"write \./demo"):
        open_it("demo")
    assert seqa_datasets.read("./demo").rows.height == 1


def test_a_build_in_a_folder_of_its_own_name_is_used_and_can_be_made_again(slake_files):
    seqa_datasets.build("slake", slake_files, "slake")
    assert seqa_datasets.read("slake").rows.height == 6
    assert seqa_datasets.build("slake", slake_files, "slake") == Path("slake")


def test_a_users_table_never_passes_for_a_published_dataset():
    own_folder("mine")
    shutil.copy("mine/test.csv", "mine/slake.csv")
    with pytest.raises(SeqaError, match="--out"):
        seqa_datasets.build("mine/slake.csv")
    seqa_datasets.build("mine/slake.csv", out="seqa/slake")
    with pytest.raises(SeqaError, match="there is also a folder"):
        seqa_datasets.read("slake")


def test_a_mapped_column_is_kept_by_the_users_name_for_it():
    own_folder("mine")
    folder = seqa_datasets.build("mine", columns={"id": "Akte"}, keep=["Akte"])
    assert folder == Path("seqa/mine") and seqa_datasets.read(folder).rows["id"][0] == "17"


@pytest.mark.parametrize(
    "command",
    [
        "build demo --column question=q",
        "build demo --keep site",
        "split built --out o --from mine",
        "export built --format m2i2 --out o --column question=q",
        "augment built --out o --keep site",
        "augment built --out o --concurrency 4",
        "build someone/data --from mine",
        "push built me/data --keep site",
    ],
)
def test_an_option_that_would_be_ignored_is_refused(command):
    own_folder("mine")
    seqa_datasets.build("mine", out="built")
    error = CliRunner().invoke(app, command.split()).exception
    assert isinstance(error, SeqaError) and f"{command.split()[-2]} would have no effect" in str(error)


def test_a_function_can_be_a_dataset(monkeypatch, tmp_path):
    own_folder("mine")
    Path("my_datasets.py").write_text("import seqa_datasets\nmine = lambda: seqa_datasets.read('mine')\nwrong = 3")
    monkeypatch.syspath_prepend(tmp_path)
    assert seqa_datasets.read("my_datasets:mine").rows["question"][0] == "Is it mine?"
    with pytest.raises(SeqaError, match="must give a seqa_datasets"):
        seqa_datasets.read("my_datasets:wrong")


def test_a_format_1_folder_is_not_replaced_unasked():
    with pytest.raises(SeqaError, match="Give --out"):
        seqa_datasets.build(format_1_folder(Path("seqa", MARKER)))
