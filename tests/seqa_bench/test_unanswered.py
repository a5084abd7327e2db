"""Replies that commit to nothing must not make a model look steady."""

import polars as pl
import pytest

import seqa_metrics
from seqa_bench.evaluation.testing import evaluate_models
from seqa_metrics.summary import summarize

EVASIONS = ["I cannot tell from this image.", "I don't know", "unclear", "Maybe", "yes and no", "<think>Let me see"]


@pytest.mark.parametrize("scorer", ["exact", "lenient"])
@pytest.mark.parametrize("reply", EVASIONS)
def test_a_group_of_evasions_is_inconsistent(reply, scorer):
    table = pl.DataFrame(
        {
            "question": ["Is there a mass?", "Is a mass seen?", "Which organ is it?", "Name the organ."],
            "answer": ["yes", "yes", "liver", "liver"],
            "answer_type": ["closed", "closed", "open", "open"],
            "group_id": ["a", "a", "b", "b"],
            "prediction": [reply] * 4,
        }
    )
    scores = summarize(table, scorer)
    assert (scores["unanswered"], scores["inconsistent"], scores["consistently_wrong"]) == (4, 1, 0)
    levels = seqa_metrics.consistency_level(table["prediction"], table["group_id"], scorer, questions=table["question"])
    assert levels["consistency_histogram"] == scores["consistency_histogram"] == {0: 2}


@pytest.mark.parametrize("scorer", ["exact", "lenient"])
def test_words_of_doubt_are_an_answer_where_they_are_the_reference(scorer):
    levels = seqa_metrics.consistency_level(["Maybe", "maybe"], [0, 0], scorer, references=["maybe", "maybe"])
    assert levels["consistency_level"] == 2


def test_a_model_that_always_evades_fails_reword_and_repeat(demo):
    def evasive(images, questions):
        return ["It is hard to say without more information."] * len(questions)

    (model,) = evaluate_models([evasive], demo, "out", probes=["reword", "repeat"], groups=8)["models"]
    assert [probe["failure_rate"] for probe in model["probes"].values()] == [1, 1]
    assert model["dataset_rows"]["inconsistent"] == 1
    assert any("commit to no answer" in sentence for sentence in model["verdict"])
