import json
import re
import shutil
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import unquote

import pytest

import seqa_datasets
from seqa_core import SeqaError


def handler_for(content):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = content(unquote(self.path.split("?")[0]))
            self.send_response(404 if body is None else 200)
            self.send_header("Content-Length", len(body or b""))
            self.end_headers()
            self.wfile.write(body or b"")

    return Handler


def test_slake_comes_from_the_hub_and_its_card_has_the_revision(slake_files, hub, seqa):
    shutil.make_archive(slake_files / "imgs", "zip", slake_files, "imgs")
    (slake_files / "validate.json").rename(slake_files / "validation.json")
    files = {path.name: path.read_bytes() for path in slake_files.glob("*.*")}
    hub.repos["dataset", "BoKelvin/SLAKE"] = {"private": False, "files": files}
    assert "Fetching 4 files:   0%" not in seqa("build", "slake", **hub.environment).stderr
    assert seqa_datasets.read("slake").rows.height == 6
    assert re.search("at revision `[0-9a-f]{40}`", Path("seqa/slake/README.md").read_text())


@pytest.mark.parametrize("name", ["../a.jpg", "..\\a.jpg", "C:\\a.jpg", "C:a.jpg", "\\\\host\\share\\a.jpg"])
def test_an_image_name_that_leaves_its_folder_on_any_system_is_refused(slake_files, name):
    rows = json.loads((slake_files / "test.json").read_text())
    (slake_files / "test.json").write_text(json.dumps([row | {"img_name": name} for row in rows]))
    with pytest.raises(SeqaError, match="is not a file in the image folder"):
        seqa_datasets.read("slake", slake_files)


def test_github_files_are_fetched_once_from_their_commits(real_data, serve, monkeypatch, tmp_path):
    folders = {
        "/Jana-SG/MedVQA-Datasets/13dd08cdce11b9644a5030589eea6f9a519ae8c5/VQA-RAD": "vqa-rad",
        "/Awenbocc/med-vqa/0cca6811e38cf54aff6a7cce3442296d07875e64/data": "vqa-rad-framed",
        "/Awenbocc/med-vqa/0cca6811e38cf54aff6a7cce3442296d07875e64/data/images": "vqa-rad/VQA_RAD Image Folder",
        "/bvyih3/CEDO/0420292a4b193640bd2e242a0171719fc1e5a071/data/vqa-rad-cp": "vqa-rad-bias",
    }
    asked = []

    def github(path):
        asked.append(path)
        folder, name = path.rsplit("/", 1)
        return (real_data / folders[folder] / name).read_bytes()

    monkeypatch.setenv("SEQA_CACHE", str(tmp_path))
    monkeypatch.setenv("SEQA_GITHUB_URL", serve(handler_for(github)))
    for name in ("vqa-rad", "vqa-rad-framed", "vqa-rad-bias"):
        assert seqa_datasets.read(name).fingerprint == seqa_datasets.read(name, real_data).fingerprint
    assert len(asked) == len(set(asked))


@pytest.mark.parametrize(("body", "cause"), [(b"[]", "is not the published one"), (None, "Cannot download.*--from")])
def test_an_altered_or_missing_download_is_refused(serve, monkeypatch, tmp_path, body, cause):
    monkeypatch.setenv("SEQA_CACHE", str(tmp_path))
    monkeypatch.setenv("SEQA_GITHUB_URL", serve(handler_for(lambda path: body)))
    with pytest.raises(SeqaError, match=cause):
        seqa_datasets.read("vqa-rad")
