import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image

import seqa_datasets
from seqa_bench.display.audit import audit_tables
from seqa_core import SeqaError
from seqa_datasets.audit import blind_predictions
from seqa_datasets.audit.copies import find_copies
from seqa_datasets.image_controls import with_images
from seqa_datasets.sources.own_corpus import own_corpus


def audited(name, real_data):
    return seqa_datasets.audit(seqa_datasets.read(name, real_data))["splits"]["test"]


@pytest.mark.parametrize(("name", "expected"), [("vqa-rad-bias", (0.841, 0.960)), ("slake-bias", (0.584, 0.874))])
def test_the_blind_rule_on_the_bias_splits(real_data, name, expected):
    rule = audited(name, real_data)["baselines"]["flipped_prior"]
    assert (rule["accuracy"], rule["accuracy_closed"]) == pytest.approx(expected, abs=0.0025)


def test_the_framed_split_leaks_far_more_than_the_official_one(real_data):
    official, framed = (audited(name, real_data)["leaks"] for name in ("vqa-rad", "vqa-rad-framed"))
    for kind in ("same_image_and_open_answer", "same_image_and_answer_reworded"):
        assert framed[kind] > 20 * official[kind]


def test_planted_leaks_are_found():
    Image.new("L", (8, 8)).save("a.png")
    shutil.copy("a.png", "copy.png")
    Image.new("L", (8, 8), 9).save("b.png")
    Path("t.csv").write_text(
        """image,question,answer,split,group_id
a.png,Where is the mass?,left,train,1
a.png,Is it a CT?,yes,train,2
copy.png,Where does the mass lie?,Left,test,3
b.png,is it a ct,no,test,4
b.png,Is this a CT?,yes,test,2
"""
    )
    corpus = seqa_datasets.read("t.csv")
    result = seqa_datasets.audit(corpus)
    test = result["splits"]["test"]
    assert list(test["leaks"].values()) == [1, 1, 0, 1, 1]
    assert (result["groups_spanning_splits"], test["unseen_answers"], test["priors"]["yes/no"]["shift"]) == (1, 1, 1)
    with pytest.raises(SeqaError, match="spans splits"):
        seqa_datasets.augment(corpus)


def test_shuffling_moves_every_image_and_keeps_their_set(demo):
    before, after = demo.split("test")["image"], with_images(demo, "test", "shuffled").rows["image"]
    assert (before != after).all() and set(before) == set(after)


def scene(seed):
    values = np.random.default_rng(seed).integers(0, 256, (12, 12), np.uint8)
    return Image.fromarray(values).resize((256, 256), Image.Resampling.BICUBIC)


def corpus_of(*rows, **columns):
    for seed in range(4):
        scene(seed).save(f"{seed}.png")
    table = pl.DataFrame(rows, ["image", "question", "answer", "split"], orient="row")
    return own_corpus("t", table.with_columns(pl.Series(name, values) for name, values in columns.items()))


def test_a_validation_split_copied_from_test_and_a_shared_patient_are_reported():
    asked = [("1.png", "Which bone?", "ulna", split) for split in ("validation", "test")]
    result = seqa_datasets.audit(
        corpus_of(("0.png", "Which side?", "left", "train"), *asked, patient=["7", "8", "007"])
    )
    found = {
        (o["split"], o["other"]): (o["leaks"]["same_image_and_question"], o["same_patient"]) for o in result["overlaps"]
    }
    assert found == {("validation", "train"): (0, 0), ("test", "train"): (0, 1), ("validation", "test"): (1, 0)}
    assert (result["patients"], result["patients_spanning_splits"]) == (2, 1)
    assert "validation questions with test" in audit_tables(result)[-1].title


@pytest.mark.parametrize(
    ("name", "size"), [("c.jpg", (256, 256)), ("c.webp", (256, 256)), ("c.png", (100, 90)), ("c.jpg", (512, 512))]
)
def test_a_copy_is_found_but_not_a_picture_that_differs_in_one_place(name, size):
    scene(0).resize(size).save(name, quality=60)
    next_slice = scene(1)
    next_slice.paste(255 - next_slice.getpixel((100, 100)) // 128 * 255, (96, 96, 106, 106))
    next_slice.save("next.jpg")
    train = [(f"{seed}.png", "Which bone?", "ulna", "train") for seed in range(4)]
    test = [(image, "Which bone?", "ulna", "test") for image in (name, "next.jpg")]
    found = seqa_datasets.audit(corpus_of(*train, *test))["splits"]["test"]
    assert (found["copied_image"], found["leaks"]["same_image"], found["leaks"]["same_image_and_question"]) == (1, 1, 1)


def test_drawings_that_differ_only_in_their_noise_are_no_copies(demo):
    assert [overlap["leaks"]["same_image"] for overlap in seqa_datasets.audit(demo)["overlaps"]] == [0, 0, 0]


def test_neighbouring_ct_slices_are_no_copies(real_data):
    paths = {str(n): str(real_data / f"slake/imgs/xmlab{n}/source.jpg") for n in range(586, 600)}
    Image.open(paths["597"]).resize((224, 224)).save("small.jpg")
    found = find_copies(paths | {"small": "small.jpg"}, [[*list(paths)[::2], "small"], list(paths)[1::2]])
    assert set(found) == {"597", "small"}


def test_a_shared_letter_is_no_leak_but_a_further_image_or_another_accepted_answer_is():
    corpus = corpus_of(
        ("0.png", "Which bone?", "A", "train"),
        ("1.png", "Which organ?", "lungs", "train"),
        ("0.png", "Which scanner?", "A", "test"),
        ("1.png", "What is shown?", "lung", "test"),
        ("2.png", "What changed?", "size", "test"),
        other_answers=[None, None, None, ["Lungs"], None],
        more_images=[None, None, None, None, ["1.png"]],
    )
    found = seqa_datasets.audit(corpus)["splits"]["test"]
    assert (found["leaks"]["same_image"], found["leaks"]["same_image_and_open_answer"]) == (3, 1)
    assert found["unseen_answers"] == 1


def test_blind_rules_choose_among_the_options():
    corpus = corpus_of(
        ("0.png", "Which bone?", "ulna", "train"),
        ("1.png", "Which view?", "side", "train"),
        ("2.png", "Which bone?", "Ulna", "test"),
        ("3.png", "Which bone?", "rib", "test"),
        options=[["hip", "ulna"], ["front", "side"], ["Ulna", "hip"], ["skull", "rib", "jaw"]],
    )
    blind = blind_predictions(corpus.split("train"), corpus.split("test"))
    assert (blind["majority"].to_list(), blind["question_lookup"].to_list()) == (["hip", "rib"], ["Ulna", "rib"])
    assert seqa_datasets.audit(corpus)["splits"]["test"]["baselines"]["question_lookup"]["accuracy"] == 1


@pytest.mark.parametrize(
    ("case", "columns", "pair", "expected"),
    [
        (
            "image_token",
            {"question": "text", "answer": "gpt4_answer"},
            "train",
            {"same_question": 3, "same_image_and_question": 1},
        ),
        (
            "letter_answers",
            {"question": "problem", "answer": "solution"},
            "train",
            {"same_image": 1, "same_image_and_open_answer": 0},
        ),
        ("val_copies_test", {}, "validation", {"same_image_and_question": 2}),
    ],
)
def test_the_shared_cases(real_data, case, columns, pair, expected):
    overlaps = seqa_datasets.audit(seqa_datasets.read(real_data.parent / "cases/files" / case, columns=columns))[
        "overlaps"
    ]
    (found,) = (overlap["leaks"] for overlap in overlaps if {overlap["split"], overlap["other"]} == {"test", pair})
    assert {name: found[name] for name in expected} == expected
