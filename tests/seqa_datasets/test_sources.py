import json
import shutil

import polars as pl
import pytest

import seqa_datasets
from seqa_core import SeqaError
from seqa_core.rows import COLUMNS
from seqa_datasets.card import anq_figures


@pytest.mark.parametrize(
    ("name", "rows", "open_in_test", "anq"),
    [
        ("slake", [4919, 1053, 1061], 645, (10.95, 4.82, 1.28)),
        ("vqa-rad", [1797, 451], 179, (7.16, 5.38, 1.72)),
        ("vqa-rad-framed", [3064, 451], 179, (11.19, 9.88, 3.55)),
        ("slake-bias", [3843, 2137], 1000, None),
        ("vqa-rad-bias", [2330, 1185], 226, None),
    ],
)
def test_real_sources_give_the_published_counts(real_data, name, rows, open_in_test, anq):
    corpus = seqa_datasets.read(name, real_data / name)
    assert [corpus.split(split).height for split in corpus.splits] == rows
    assert corpus.split("test").filter(answer_type="open").height == open_in_test
    assert corpus.rows.columns[: len(COLUMNS)] == list(COLUMNS)
    assert set(corpus.rows["question_type"]) <= {"what", "which", "where", "how", "why", "describe", "yes/no"}
    assert anq is None or tuple(anq_figures(corpus.rows).values()) == pytest.approx(anq, abs=0.005)


def test_sources_that_share_file_names_are_told_apart(real_data):
    for paths in ([real_data / "slake", real_data / "slake-bias"], [real_data]):
        assert seqa_datasets.read("slake-bias", paths).rows.height == 5980
        assert seqa_datasets.read("slake", paths[::-1]).rows.height == 7033


def test_the_clinicians_groups(real_data):
    rows = seqa_datasets.read("vqa-rad-human", real_data / "vqa-rad").split("test")
    assert rows["group_id"].n_unique() == rows.filter(origin="original", variant=0).height == 106
    assert set(rows.filter(pl.col("variant") > 0)["origin"]) == {"human"}


def test_the_official_spreadsheet_gives_the_same_split(real_data):
    folder = real_data / "vqa-rad"
    shutil.copy(folder / "VQA_RAD Dataset Public.xlsx", ".")
    sheet = seqa_datasets.read("vqa-rad", [".", folder / "VQA_RAD Image Folder"]).rows
    columns = ("id", "image", "answer_type", "split")
    assert sheet.select(columns).equals(seqa_datasets.read("vqa-rad", folder).rows.select(columns))


def test_english_rows_come_out_in_the_schema_with_images_from_a_zip(slake_files):
    shutil.make_archive(slake_files / "imgs", "zip", slake_files, "imgs")
    shutil.rmtree(slake_files / "imgs")
    corpus = seqa_datasets.read("slake", slake_files)
    assert corpus.split("test").select("id", "group_id", "answer", "answer_type", "question_type").rows() == [
        ("20", "20", "Yes", "closed", "yes/no"),
        ("21", "21", "None", "open", "where"),
    ]
    assert "the published slake has [4919, 1053, 1061]" in corpus.about.notes[-1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"qid": 0}, "shares its id"),
        ({"question": " "}, r"row 1 of the test split \(id '20'\) has no question"),
        ({"answer_type": "other"}, "neither open nor closed"),
        ({"img_name": "../../secret.png"}, "secret.png', is not a file in the image folder"),
    ],
)
def test_a_bad_row_is_named(slake_files, change, cause):
    rows = json.loads((slake_files / "test.json").read_text())
    (slake_files / "test.json").write_text(json.dumps([rows[0] | change, *rows[1:]]))
    with pytest.raises(SeqaError, match=cause):
        seqa_datasets.read("slake", slake_files)


def test_the_demo_reverses_its_prior_and_is_the_same_every_time(demo):
    yes = {split: (demo.split(split).filter(answer_type="closed")["answer"] == "yes").mean() for split in demo.splits}
    assert yes == pytest.approx({"train": 0.1, "validation": 0.9, "test": 0.9})
    assert seqa_datasets.read("demo").fingerprint == demo.fingerprint
    assert len(set(demo.image_digests.values())) == demo.rows["image_id"].n_unique()


@pytest.mark.parametrize(("name", "rare"), [("slake-mostly-yes", "No"), ("slake-mostly-no", "Yes")])
def test_a_skewed_slake_keeps_one_in_twenty_of_an_answer_in_any_row_order(slake_files, name, rare):
    first = json.loads((slake_files / "train.json").read_text())[0]
    rows = [first | {"qid": 100 + number, "answer": ["Yes", "No", "Liver"][number % 3]} for number in range(300)]
    kept = []
    for ordered in (rows, rows[::-1]):
        (slake_files / "train.json").write_text(json.dumps(ordered))
        corpus, whole = seqa_datasets.read(name, slake_files), seqa_datasets.read("slake", slake_files)
        kept.append(sorted(corpus.split("train")["id"]))
    assert kept[0] == kept[1]
    assert (corpus.split("train").height, corpus.split("train").filter(answer=rare).height) == (205, 5)
    assert all(corpus.split(split).equals(whole.split(split)) for split in ("validation", "test"))
    assert not corpus.about.reverses_priors
