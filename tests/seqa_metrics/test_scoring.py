import json

import numpy as np
import polars as pl
import pytest

from seqa_metrics import is_correct, vqa_accuracy
from seqa_metrics.summary import Scored, summarize


def test_the_shared_cases(real_data):
    for line in (real_data.parent / "cases" / "scoring.jsonl").read_text().splitlines():
        case = json.loads(line)
        for scorer in ("exact", "lenient"):
            assert is_correct(case["prediction"], case["reference"], scorer, case["question"]) == case[scorer], case


@pytest.mark.parametrize(
    ("question", "reply", "right", "wrong"),
    [
        ("Is there a mass?", "There is no mass.", ["no"], ["yes"]),
        ("Is there a mass?", "A mass is not seen.", ["no"], ["yes"]),
        ("Is there a mass?", "There is a mass in the liver.", ["yes"], ["no"]),
        ("Is there a mass?", "Yes, there is a mass, but no effusion.", ["yes"], ["no"]),
        ("Is there a mass?", "No it isn't there", ["no"], ["yes"]),
        ("Is there a mass?", "The answer is no.", ["no"], ["yes"]),
        ("Is there a mass?", "I cannot tell whether there is a mass.", [], ["yes", "no"]),
        ("Is there a mass?", "Is there a mass?", [], ["yes", "no"]),
        ("Is there a mass?", "Yes and no.", [], ["yes", "no"]),
        ("Is the lung normal?", "Yes, no abnormality is seen.", ["yes"], ["no"]),
        ("Is the lung normal?", "No abnormality is seen.", [], ["no"]),
        ("Which is bigger, liver or spleen?", "The liver is bigger than the spleen.", ["liver"], ["spleen"]),
        ("Which is bigger, liver or spleen?", "The liver and the spleen.", [], ["liver", "spleen"]),
        ("Which side?", "It is on the left, not the right.", ["left"], ["right"]),
        ("Which side?", "Left and right.", [], ["left", "right"]),
        ("Where is it, next to the left kidney?", "To the right of the left kidney.", ["right"], []),
        ("What modality?", "It isn't a CT; it is a chest X ray.", ["X-Ray"], ["CT"]),
        ("How many?", "There are two kidneys.", ["2"], ["1", "12"]),
        ("How many?", "2, 3 or 4", [], ["2", "3"]),
        ("Which organs?", "I see the lung and the heart.", ["Heart, Lung"], ["Heart, Liver"]),
        ("Where are the kidneys?", "They are not seen here.", ["Not seen here"], []),
        ("What is it?", "A non-enhancing tumor.", ["non-enhancing tumor"], ["enhancing tumor"]),
    ],
)
def test_lenient_reads_sentences(question, reply, right, wrong):
    assert [answer for answer in right + wrong if is_correct(reply, answer, "lenient", question)] == right


def test_recall_gives_part_credit_on_open_questions_only():
    scores = vqa_accuracy(["the left lung", "left or right"], ["left lower lobe", "left"], ["open", "closed"], "recall")
    assert (scores["accuracy_open"], scores["accuracy_closed"]) == (pytest.approx(1 / 3), 0)


def test_group_figures():
    table = pl.DataFrame(
        {
            "group_id": list("aabbccdd"),
            "prediction": ["yes", "Yes", "no", "no", "no", "yes", None, None],
            "answer": ["yes", "yes", "yes", "yes", "no", "no", "no", "no"],
            "answer_type": "closed",
            "variant": [0, 1] * 4,
        }
    )
    scores = summarize(table)
    names = ("tar_sc", "all_correct", "consistently_wrong", "inconsistent", "balanced_yes_no", "missing")
    assert [scores[name] for name in names] == [0.375, 0.25, 0.25, 0.5, 0.375, 2]
    assert (scores["originals"]["accuracy"], scores["rewrites"]["accuracy"]) == (0.5, 0.25)


@pytest.mark.parametrize("images", [400, 6000])
def test_intervals_follow_the_number_of_images_not_of_rows(images):
    right = np.random.default_rng(0).random(images) < 0.5
    table = pl.DataFrame({"image_id": np.arange(images).repeat(9), "prediction": np.where(right.repeat(9), "a", "b")})
    table = table.with_columns(answer=pl.lit("a"), answer_type=pl.lit("open"))
    low, high = Scored(table).estimates["accuracy"].interval
    assert high - low == pytest.approx(2 * 1.96 * 0.5 / images**0.5, rel=0.12)
