import base64
import io
import json
import pickletools
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
from PIL import Image

import seqa_datasets
from seqa_bench.export import export
from seqa_bench.scoring import score_files
from seqa_core import SeqaError


@pytest.fixture(scope="module")
def corpus(demo):
    rows = seqa_datasets.augment(demo, count=2).rows.group_by("split", maintain_order=True).head(24)
    return replace(demo, rows=rows)


def replies(tool):
    """Reads the export as the tool's loader does, and answers as the tool would write."""
    if tool == "biomedgpt":
        fields = [line.split("\t") for line in Path("out/test.tsv").read_text().splitlines()]
        assert all(Image.open(io.BytesIO(base64.urlsafe_b64decode(row[5]))).size == (96, 96) for row in fields)
        return [{"question_id": row[0], "answer": row[3].split("|!+")[1]} for row in fields]
    if tool == "llava-med":
        lines = [json.loads(line) for line in Path("out/test.jsonl").read_text().splitlines()]
        return [{"question_id": row["question_id"], "prompt": row["text"], "text": row["text"]} for row in lines]
    rows = json.loads(Path("out/test.json").read_text())
    assert all(Path("out/images", row["image_name"]).is_file() and row["phrase_type"] == "freeform" for row in rows)
    return [{"qid": row["qid"], "answer": row["answer"]} for row in rows]


@pytest.mark.parametrize("tool", ["m2i2", "mumc", "biomedgpt", "llava-med"])
def test_every_row_comes_back_to_its_group(corpus, tool):
    export(corpus, tool, Path("out"))
    Path("p.json").write_text(json.dumps(replies(tool)[::-1]))
    (result,) = score_files([Path("p.json")], corpus)
    table = result.scored.table
    assert table["prediction"].equals(table["question" if tool == "llava-med" else "answer"])
    assert result.scores["groups"] == 8 and not any("not by id" in note for note in result.scores["notes"])


def test_separators_in_the_text_break_nothing_and_answer_lists_come_from_train(corpus):
    awkward = pl.when(pl.col("split") == "test").then(pl.lit("a &&& b|!+\tc\r\nd\u2028e"))
    corpus = replace(
        corpus,
        rows=corpus.rows.with_columns(question=awkward.otherwise("question"), answer=awkward.otherwise("answer")),
    )
    export(corpus, "biomedgpt", Path("tsv"))
    lines = [line.split("\t") for line in Path("tsv/test.tsv").read_text().splitlines()]
    assert {(len(row), row[3].count("&&"), row[3].count("|!+")) for row in lines} == {(6, 0, 1)} and len(lines) == 24
    export(corpus, "m2i2", Path("json"))
    listed = [
        value for _, value, _ in pickletools.genops(Path("tsv/ans2label.pkl").read_bytes()) if isinstance(value, str)
    ]
    ranked = json.loads(Path("json/answer_list.json").read_text())
    assert listed == sorted(set(ranked)) == sorted(set(corpus.split("train")["answer"]))
    assert len(ranked) == 128  # M2I2 and MUMC fail on fewer.


@pytest.fixture
def choices(corpus):
    rows = corpus.rows.filter(variant=0, question_type="where")
    options = pl.when(pl.col("split") == "test").then(["up", "left", "right"]).otherwise(["left", "right"])
    return replace(corpus, rows=rows.with_columns(options=options, other_answers=["side"]))


def test_options_reach_every_tool_and_other_answers_those_that_hold_them(choices, caplog):
    for tool in ("llava-med", "m2i2", "biomedgpt"):
        export(choices, tool, Path(tool))
    asked = "Where is the organ?\nA. up\nB. left\nC. right"
    assert json.loads(Path("llava-med/test.jsonl").read_text().splitlines()[0])["text"] == asked
    assert json.loads(Path("llava-med/train.json").read_text())[0]["conversations"][1]["value"] in (
        "A. left",
        "B. right",
    )
    assert json.loads(Path("m2i2/test.json").read_text())[0]["question"] == asked
    assert set(json.loads(Path("m2i2/answer_list.json").read_text())) == {"up", "left", "right"}
    fields = Path("biomedgpt/test.tsv").read_text().split("\t")
    assert fields[2] == asked.replace("\n", " ") and fields[3].endswith("&&1|!+side")
    assert caplog.text.count("holds one answer") == 2 and "has no options" in caplog.text


def test_several_images_are_refused(corpus):
    with pytest.raises(SeqaError, match="holds one image for each question"):
        export(replace(corpus, rows=corpus.rows.with_columns(more_images=pl.concat_list("image"))), "mumc", Path("o"))
