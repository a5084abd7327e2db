from pathlib import Path

import datasets
import polars as pl
import pytest
from PIL import Image

import seqa_datasets
from seqa_core import SeqaError
from seqa_core.rows import image_lists
from seqa_datasets import About, Corpus
from seqa_datasets.image_controls import with_images

ABOUT = About("choices", "", "", "unknown")


@pytest.fixture
def rows():
    paths = [str(Path(f"{shade}.png").resolve()) for shade in range(5)]
    for shade, path in enumerate(paths):
        Image.new("L", (4, 4), shade + 1).save(path)
    return pl.DataFrame(
        {
            "id": ["a", "b", "c"],
            "image": paths[:3],
            "image_id": ["a", "b", "c"],
            "question": ["The mass lies in the", "What is shown?", "Where is it?"],
            "answer": ["liver", "lung", "left"],
            "options": [["spleen", "liver"], None, []],
            "more_images": [None, paths[3:], []],
            "other_answers": [None, ["lungs"], None],
            "patient": ["p", "q", ""],
        }
    )


def corpus_of(rows):
    return Corpus.from_splits(ABOUT, {"train": rows.tail(1).with_columns(id=pl.lit("d")), "test": rows})


def test_the_columns_survive_a_folder_and_load_as_datasets(rows):
    corpus = corpus_of(rows)
    assert corpus.split("test").select("answer_type", "question_type").row(0) == ("closed", "choice")
    seqa_datasets.write_folder(corpus, Path("out"))
    assert seqa_datasets.read("out").fingerprint == corpus.fingerprint
    for loaded in (datasets.load_dataset("./out"), seqa_datasets.load("out")):
        first, second, third = loaded["test"]
        assert (first["options"], first["more_images"], first["patient"]) == (["spleen", "liver"], [], "p")
        assert [image.getpixel((0, 0)) for image in (second["image"], *second["more_images"])] == [2, 4, 5]
        assert (second["other_answers"], third["options"], third["patient"]) == (["lungs"], None, None)


def test_the_fingerprint_covers_options_and_further_images(rows):
    before = corpus_of(rows).fingerprint
    assert corpus_of(rows.with_columns(pl.col("options").list.reverse())).fingerprint != before
    Image.new("L", (4, 4), 99).save("4.png")
    assert corpus_of(rows).fingerprint != before


def test_empty_optional_columns_are_as_good_as_none(rows):
    last = rows.tail(1)
    plain = last.drop("options", "more_images", "other_answers", "patient")
    assert corpus_of(last).fingerprint == corpus_of(plain).fingerprint


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"options": ["x", "y"]}, "none of its options"),
        ({"options": ["left"]}, "only one option"),
        ({"other_answers": ["x" * 2001]}, "among its other_answers"),
        ({"more_images": ["gone.png"]}, "gone.png is missing"),
    ],
)
def test_a_bad_list_is_explained(rows, change, cause):
    with pytest.raises(SeqaError, match=cause):
        corpus_of(rows.with_columns(**change))


@pytest.mark.parametrize("mode", ["shuffled", "blank"])
def test_a_control_replaces_every_image_and_treats_a_sample_as_the_whole(rows, mode):
    corpus = corpus_of(rows)
    test, changed = corpus.split("test"), with_images(corpus, "test", mode).rows
    for before, after in zip(*(table.select(image_lists(table)).to_series() for table in (test, changed)), strict=True):
        assert len(before) == len(after) and not set(before) & set(after)
    assert changed["more_images"].is_null().to_list() == [True, False, True]
    assert with_images(corpus, "test", mode, test.head(1)).rows.equals(changed.head(1))
