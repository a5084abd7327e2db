from pathlib import Path

import pytest

from seqa_core import SeqaError
from seqa_core.writes import read_manifest, replacing_file, replacing_folder, write_json


def write(folder, name, text):
    with replacing_folder(folder, "dataset", {}) as draft:
        (draft / name).write_text(text)


def test_a_rewrite_drops_our_old_files_and_keeps_the_users(tmp_path):
    write(tmp_path / "d", "old.txt", "1")
    (tmp_path / "d" / "notes.txt").write_text("mine")
    write(tmp_path / "d", "new.txt", "2")
    write(tmp_path / "d", "new.txt", "3")
    assert {path.name for path in (tmp_path / "d").iterdir()} == {"new.txt", "notes.txt", "seqa.json"}
    assert [path.name for path in tmp_path.iterdir()] == ["d"]


def test_a_folder_that_is_not_ours_is_refused(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    with pytest.raises(SeqaError, match="not a dataset folder that seqa wrote"):
        write(tmp_path, "a.txt", "1")


def test_a_killed_write_leaves_the_old_folder_and_the_next_one_cleans_up(tmp_path, python):
    write(tmp_path / "d", "a.txt", "old")
    script = """
import os, pathlib
from seqa_core.writes import replacing_folder
with replacing_folder(pathlib.Path("d"), "dataset", {}) as draft:
    (draft / "a.txt").write_text("half")
    os.kill(os.getpid(), 9)
"""
    assert python("-c", script, check=False).returncode == -9
    assert (tmp_path / "d" / "a.txt").read_text() == "old"
    write(tmp_path / "d", "a.txt", "new")
    assert [path.name for path in tmp_path.iterdir()] == ["d"]


def test_a_swap_that_stopped_halfway_is_undone(tmp_path):
    write(tmp_path / "d", "a.txt", "old")
    (tmp_path / "d").rename(tmp_path / ".d.seqa-old")
    with pytest.raises(KeyboardInterrupt), replacing_folder(tmp_path / "d", "dataset", {}):
        raise KeyboardInterrupt
    assert (tmp_path / "d" / "a.txt").read_text() == "old"


def test_a_failed_file_write_keeps_the_old_file(tmp_path):
    (tmp_path / "f").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing_file(tmp_path / "f") as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_newer_format_is_refused(tmp_path):
    write_json(tmp_path / "seqa.json", {"kind": "dataset", "format_version": 99})
    with pytest.raises(SeqaError, match="newer release"):
        read_manifest(tmp_path, "dataset")


def test_an_output_that_is_open_on_windows_is_named_and_left_whole(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Access is denied")

    write(tmp_path / "d", "a.txt", "old")
    monkeypatch.setattr(Path, "rename", refuse)
    with pytest.raises(PermissionError, match=r"d cannot be replaced .* has it open"):
        write(tmp_path / "d", "a.txt", "new")
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(PermissionError, match=r"a\.txt cannot be replaced"):
        write_json(tmp_path / "d" / "a.txt", "new")
    assert (tmp_path / "d" / "a.txt").read_text() == "old"
    assert {path.name for path in tmp_path.rglob("*")} == {"d", "a.txt", "seqa.json"}
