"""A marker stands wherever a patient could be named, and must reach no output and no request."""

import base64
import gzip
import io
import json
import re
from contextlib import suppress
from pathlib import Path

import polars as pl
import pytest
from PIL import Image

from tests.hospital import MARKER, format_1_folder, marked_sheet

RUN_COMMANDS = """
import json, sys
from seqa_bench.cli import app
for command in json.loads(sys.argv[1]):
    app(command, standalone_mode=False)
"""


def reveals(content):
    """Looks inside Parquet, gzip, images' compressed fields and base64 too."""
    if MARKER.encode() in content.lower():
        return True
    if content.startswith(b"PAR1"):
        table = pl.read_parquet(content)
        images = table["image"].struct.field("bytes").unique() if table.schema.get("image") == pl.Struct else []
        return reveals(repr([table.columns, table.rows()]).encode()) or any(map(reveals, images))
    if content.startswith(b"\x1f\x8b"):
        return reveals(gzip.decompress(content))
    if content.startswith((b"\x89PNG", b"\xff\xd8")):
        with suppress(OSError):  # Before an upload, the Hub's client sends the first bytes of each file.
            image = Image.open(io.BytesIO(content))
            image.load()
            return MARKER in repr([image.info, dict(image.getexif())])
    encoded = (text.rstrip(b"=") for text in re.findall(rb"(?<![\w+/-])(?:iVBOR|[/_]9j[/_])[\w+/-]{100,}=*", content))
    return any(reveals(base64.urlsafe_b64decode(text + b"==")) for text in encoded)


def revealing(folder):
    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    assert files
    return [path for path in files if MARKER in str(path.relative_to(folder)) or reveals(path.read_bytes())]


def test_the_search_finds_the_marker_in_every_input():
    sheet, old = marked_sheet(Path("in")), format_1_folder(Path("old"))
    inputs = [*sheet.parent.iterdir(), *old.glob("*.*"), *old.glob("images/*")]
    assert all(reveals(path.read_bytes()) for path in inputs)
    assert reveals(b"data:image/png;base64," + base64.b64encode(next(sheet.parent.glob("*.png")).read_bytes()))


@pytest.fixture
def llm(fake_llm):
    return fake_llm(lambda asked: "yes")


def test_no_output_and_no_request_holds_the_marker(python, hub, llm, tiny_flags):
    server = f"--base-url {llm.url}/v1 --requests-per-minute 100000"
    commands = []
    for name, data in {"table": marked_sheet(Path("in")), "folder": format_1_folder(Path("old"))}.items():
        out = f"out/{name}"
        commands += [
            f"build {data} --out {out}/built",
            f"split {data} --out {out}/split",
            f"augment {data} --paraphraser openai:m --send-images --count 1 {server} --out {out}/reworded",
            *(f"export {data} --format {tool} --out {out}/{tool}" for tool in ("m2i2", "biomedgpt", "llava-med")),
            f"run {data} --out {out}/run --epochs 1 --count 1 {' '.join(tiny_flags)}",
            f"eval openai:m {out}/run/model --data {data} {server} --out {out}/eval",
            f"predict openai:m {data} {server} --out {out}/endpoint.jsonl",
            f"push {out}/built me/{name} --public",
            f"push {out}/run me/{name}-model",
        ]
    commands.append("push old me/old --public")
    result = python("-c", RUN_COMMANDS, json.dumps([command.split() for command in commands]), **hub.environment)

    assert revealing("out") == revealing("cache") == []
    pushed = [(name, content) for repo in hub.repos.values() for name, content in repo["files"].items()]
    assert len(hub.repos) == 5 and sum(name.startswith("shards/") for name, _ in pushed) >= 6
    assert [name for name, content in pushed if MARKER in name or reveals(content)] == []
    assert hub.requests and not any(map(reveals, hub.requests))
    assert sum(asked.image is not None for asked in llm.asked) > 20
    assert not any(reveals(asked.body.encode()) for asked in llm.asked)
    assert result.stderr.count("burned into their pixels") == 3


def test_a_model_of_format_1_is_pushed_without_the_name_of_the_users_file(hub, seqa):
    about = {"name": MARKER, "credit": "No source was stated.", "licence": "unknown", "notes": []}
    card = {"about": about, "method": "ce", "bases": [], "usage": "", "settings": {}, "results": {}}
    Path("model").mkdir()
    Path("model/README.md").write_text(MARKER)
    manifest = {"kind": "model", "format_version": 1, "dataset": MARKER, "card": card, "files": ["README.md"]}
    Path("model/seqa.json").write_text(json.dumps(manifest))
    seqa("push", "model", "me/model", **hub.environment)
    files = hub.repos["model", "me/model"]["files"]
    assert len(files) == 2 and not any(map(reveals, files.values()))
