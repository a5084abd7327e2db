import shutil
from pathlib import Path

import pytest
from PIL import Image

import seqa_datasets
from seqa_core import SeqaError
from seqa_datasets.image_controls import with_images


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
