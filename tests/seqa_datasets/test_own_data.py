import io
import json
from pathlib import Path

import datasets
import polars as pl
import pytest
from PIL import Image

import seqa_datasets
from seqa_core import SeqaError

ANSWERS = ["None", "NA", "007", "2", "Yes"]


@pytest.fixture
def table():
    Path("images").mkdir()
    for n in range(10):
        Image.new("L", (8, 8), n).save(f"images/{n}.png")
    return pl.DataFrame(
        [
            {"Image Path": f"images\\{n % 10}.png", "Question": f"What is {n}?", "Ground Truth": ANSWERS[n % 5]}
            for n in range(30)
        ]
    )


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("t.csv", pl.DataFrame.write_csv),
        ("t.tsv", lambda table, name: table.write_csv(name, separator="\t")),
        ("t.json", pl.DataFrame.write_json),
        ("t.jsonl", pl.DataFrame.write_ndjson),
        ("t.xlsx", pl.DataFrame.write_excel),
        ("t.parquet", pl.DataFrame.write_parquet),
    ],
)
def test_every_format_gives_the_rows_as_typed_and_splits_by_image(table, name, write):
    write(table, name)
    rows = seqa_datasets.read(name).rows
    assert sorted(rows.select("question", "answer").rows()) == sorted(table.select("Question", "Ground Truth").rows())
    assert dict(rows.group_by("split").agg(pl.col("image").n_unique()).rows()) == {
        "train": 7,
        "validation": 1,
        "test": 2,
    }
    assert set(rows.filter(answer_type="closed")["answer"]) == {"Yes"}


def test_other_column_names_can_be_mapped(table, seqa):
    table.rename({"Question": "Frage"}).write_csv("t.csv")
    with pytest.raises(SeqaError, match="--column question=NAME"):
        seqa_datasets.read("t.csv")
    seqa("augment", "t.csv", "--column", "question=Frage", "--out", "ld", "--count", 2)
    assert sum(datasets.load_dataset("./ld").num_rows.values()) == 90


def test_a_folder_of_split_files_whose_ids_each_start_at_zero(table):
    table.head(20).with_row_index("qid").write_csv("my_train.csv")
    table.tail(10).with_row_index("qid").write_ndjson("Val.jsonl")
    assert seqa_datasets.read(".").split("validation")["id"][0] == "validation-0"


def test_own_groups_keep_their_rewrites(table):
    table.head(3).with_columns(group_id=pl.Series(["g", "g", "h"]), split=pl.lit("Test")).write_csv("t.csv")
    assert seqa_datasets.read("t.csv").rows.select("group_id", "variant", "origin").rows() == [
        ("test-0", 0, "original"),
        ("test-0", 1, "human"),
        ("test-2", 0, "original"),
    ]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"split": "holdout"}, "split called 'holdout'"),
        ({"Image Path": "x.png"}, "x.png is missing"),
        ({"Image Path": ""}, "row 1 names no image"),
    ],
)
def test_a_bad_table_is_explained(table, change, cause):
    table.with_columns(**{name: pl.lit(value) for name, value in change.items()}).write_csv("t.csv")
    with pytest.raises(SeqaError, match=cause):
        seqa_datasets.read("t.csv")


def cmyk(shade):
    buffer = io.BytesIO()
    Image.new("CMYK", (8, 8), (shade, 0, 0, 0)).save(buffer, "JPEG")
    return {"bytes": buffer.getvalue(), "path": None}


def test_path_vqa_from_parquet_stores_each_image_once():
    for split, shade in (("train", 0), ("validation", 80), ("test", 160)):
        rows = {
            "image": [cmyk(shade)] * 2,
            "question": ["is this a cyst?", "what is shown?"],
            "answer": ["no", "liver"],
        }
        for shard in range(2):
            datasets.Dataset.from_dict(rows).cast_column("image", datasets.Image()).to_parquet(
                f"hub/data/{split}-{shard}.parquet"
            )
    folder = seqa_datasets.build("path-vqa-ld", "hub")
    assert len(list((folder / "images").iterdir())) == 3
    assert datasets.load_dataset("seqa/path-vqa-ld")["test"].num_rows == 44


def test_path_vqa_from_the_authors_files(real_data):
    for short in ("train", "val", "test"):
        Path("images", short).mkdir(parents=True)
        for item in json.loads((real_data / "path-vqa" / f"pvqa_{short}.json").read_text()):
            Path("images", short, f"{item['img_id']}.jpg").write_bytes(cmyk(0)["bytes"])
    corpus = seqa_datasets.read("path-vqa", [real_data / "path-vqa", "images"])
    assert [corpus.split(split).height for split in corpus.splits] == [19755, 6279, 6761]


def test_a_downloaded_table_cannot_point_at_other_files(table):
    row = {"image": {"bytes": None, "path": str(Path("images/0.png").resolve())}, "question": "q", "answer": "a"}
    pl.DataFrame([row]).write_parquet("train.parquet")
    with pytest.raises(SeqaError, match="does not hold it"):
        seqa_datasets.read("path-vqa", ".")
