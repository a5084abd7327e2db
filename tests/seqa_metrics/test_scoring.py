import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seqa_metrics import is_correct, vqa_accuracy
from seqa_metrics.summary import Scored, resolve_scorer, summarize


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


@pytest.mark.parametrize(("reply", "interval"), [("no", [0, 0.3694]), ("yes", [0.6306, 1])])
def test_none_or_all_of_eight_images_has_the_exact_binomial_interval(reply, interval):
    table = pl.DataFrame({"image_id": [image for image in range(8) for _ in range(5)]})
    table = table.with_columns(prediction=pl.lit(reply), answer=pl.lit("yes"), answer_type=pl.lit("closed"))
    assert summarize(table)["intervals"]["accuracy"] == pytest.approx(interval, abs=1e-4)


def test_intervals_resample_patients_where_they_are_known():
    table = pl.DataFrame({"image_id": list("abcd"), "patient": ["p", "p", "p", None], "prediction": "a"})
    scored = Scored(table.with_columns(answer=pl.lit("a"), answer_type=pl.lit("open")))
    assert (scored.unit, scored.resampler.units) == ("patient", 2)


def test_a_group_with_different_references_is_no_rewording():
    rows = {"group_id": list("aabb"), "prediction": ["yes", "no", "no", "no"], "answer": ["yes", "no", "no", "no"]}
    assert summarize(pl.DataFrame(rows | {"answer_type": "closed"}))["inconsistent"] == 0


def test_rewrites_are_broken_down_by_origin_and_distance():
    rows = [
        ("original", "Is the heart enlarged?", "yes"),
        ("rules", "Tell me: is the heart enlarged?", "Yes, it is."),
        ("bank", "The heart is enlarged?", "yes"),
        ("bank", "Is the heart too big?", "no"),
        ("bank", "Any cardiomegaly?", None),
    ]
    table = pl.DataFrame(rows, ["origin", "question", "prediction"], orient="row").with_row_index("variant")
    table = table.with_columns(answer=pl.lit("yes"), answer_type=pl.lit("closed"), group_id=pl.lit("g"))
    scores = summarize(table)
    bank = scores["breakdowns"]["origin"]["bank"]
    assert (bank["rows"], bank["accuracy"], bank["changed"]) == pytest.approx((3, 1 / 3, 2 / 3))
    changed = [(band, part["changed"]) for band, part in scores["breakdowns"]["distance"].items()]
    assert changed == [("holds the original", 0), ("near", 0), ("middle", 1), ("far", 1)]
    overlap = pytest.approx((4 / 6 + 1 + 3 / 6 + 0) / 4)
    assert scores["rewrite_distance"] == {"overlap": overlap, "verbatim": 0.25, "too_close": False}
    assert summarize(table.head(2))["rewrite_distance"]["too_close"]
    assert "rewrite_distance" not in summarize(table.tail(3))


YES_NO_REPLIES = [
    *("yes", "No.", "Yes, there is a mass.", "There is no mass.", "A mass is seen.", "absent", "Yes and no.", None),
    *("I cannot tell.", "<think>Yes?</think>No", "<think>Yes", "liver", "The liver is large.", "B", "no mass"),
]
CHOICE_REPLIES = [
    *("A", "(B)", "C. tibia", "radius", "It is the ulna.", "The answer is B", "A or B", "femur", "yes", None),
    *("I cannot tell.", "<think>A, B or C</think><answer>C</answer>", "The second option."),
]
KINDS = {
    "yes/no": (YES_NO_REPLIES, ["yes", "No"], {"question": "Is there a mass?"}),
    "yes/no without questions": (YES_NO_REPLIES, ["yes", "No"], {}),
    "yes/no with an or": (YES_NO_REPLIES, ["yes", "No"], {"question": "Is the liver large or cystic?"}),
    "listed": (CHOICE_REPLIES, ["A", "B", "tibia"], {"question": "Which bone? A. ulna B. radius C. tibia"}),
    "options": (CHOICE_REPLIES, ["ulna", "radius", "tibia"], {"options": ["ulna", "radius", "tibia"]}),
    "letters alone": (CHOICE_REPLIES, ["A", "B", "C"], {"question": "Which bone?"}),
}


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=20)
@given(st.data(), st.sampled_from(["auto", "exact", "lenient", "recall"]))
def test_consistency_never_depends_on_the_reference_of_a_closed_question(kind, data, scorer):
    replies, references, more = KINDS[kind]
    rows = data.draw(st.lists(st.tuples(st.sampled_from(replies), st.integers(0, 2)), min_size=2, max_size=12))
    records = [{"prediction": reply, "group_id": group, "answer_type": "closed", **more} for reply, group in rows]
    found = [Scored(pl.DataFrame(records).with_columns(answer=pl.lit(answer)), scorer) for answer in references]
    for scored in found[1:]:
        assert scored.rows["vote"].equals(found[0].rows["vote"])
        assert scored.groups["level"].equals(found[0].groups["level"])
    # And no reply is right whatever the reference.
    assert (sum(scored.rows["credit"] for scored in found) <= 1).all()


@pytest.mark.parametrize(
    ("replies", "scorer"),
    [
        (["yes", "left lung", "ring enhancing lesion in the left lobe"], "exact"),
        (["<think>It is hard to say.</think><answer>No.</answer>"], "exact"),
        (["Yes, it is"], "lenient"),
        (["liver"] * 19 + ["It is the liver."], "lenient"),
        (["liver"] * 20 + ["It is the liver."], "exact"),
    ],
)
def test_auto_is_lenient_for_sentences(replies, scorer):
    assert resolve_scorer("auto", [pl.DataFrame({"prediction": replies, "answer": "a"})]) == scorer


def test_a_letter_is_read_by_default_where_the_options_are_not_known():
    replies = ["B. radius", "(B) radius", "Option B", "b", "A. ulna", "A or B", "B cells"]
    assert [is_correct(reply, "B") for reply in replies] == [True] * 4 + [False] * 3


def test_true_and_false_are_yes_and_no():
    assert [is_correct(reply, "yes") for reply in ("True", "<answer>true</answer>", "False")] == [True, True, False]
    assert is_correct("No, it is not.", "False")


def test_a_selection_needs_every_right_letter_and_no_other():
    replies = ["C, A", "The answer is A and C.", "C", "A, B, C", "A or C"]
    question = "Which are bones? A. ulna B. liver C. radius"
    assert [is_correct(reply, "A, C", question=question) for reply in replies] == [True, True, False, False, False]
