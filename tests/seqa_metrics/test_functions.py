from collections import Counter, defaultdict
from itertools import combinations
from statistics import mean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import seqa_metrics as metrics
from seqa_core import SeqaError

answers = st.sampled_from(["yes", "no", "liver"])
tables = st.lists(st.tuples(answers, answers, st.integers(0, 4)), min_size=1, max_size=14)


def test_the_papers_example():
    assert metrics.tar_sc(list("aaabcddef"), list("aaaaadddd"), list("000001111")) == pytest.approx(0.55)


@given(tables)
def test_group_metrics_match_a_brute_force_count(rows):
    predictions, references, ids = zip(*rows, strict=True)
    hits, votes = defaultdict(list), defaultdict(Counter)
    for prediction, reference, group in rows:
        hits[group].append(prediction == reference)
        votes[group][prediction] += 1
    curve = {
        k: mean(mean(map(all, combinations(group, k))) for group in hits.values() if len(group) >= k)
        for k in range(1, max(map(len, hits.values())) + 1)
    }
    levels = [max(counts.values()) for counts in votes.values()]
    assert metrics.tar_sc(predictions, references, ids) == pytest.approx(mean(map(mean, hits.values())))
    assert metrics.consensus(predictions, references, ids) == pytest.approx(curve)
    assert metrics.consistency_level(predictions, ids) == {
        "consistency_level": pytest.approx(mean(levels)),
        "consistency_histogram": Counter(levels),
    }


@given(st.lists(st.tuples(st.integers(0, 3), answers, st.sampled_from(["open", "closed"])), min_size=1, max_size=14))
def test_dataset_metrics_match_a_brute_force_count(rows):
    images, values, kinds = zip(*rows, strict=True)

    def sharing(some):
        return sum(sum(row[:2] == other[:2] for other in some) > 1 for row in some) / len(set(images))

    assert metrics.anqi(images) == len(rows) / len(set(images))
    assert metrics.anqa(images, values) == sharing(rows)
    assert metrics.anqs(images, values, kinds) == sharing([row for row in rows if row[2] == "open"])


@pytest.mark.parametrize(
    ("prediction", "reference"),
    [
        (" Yes. ", "yes"),
        ("Twenty-one", "21"),
        ("2.0", "two"),
        ("**The  liver**", "Liver"),
        ("5cm", "5 cm"),
        ("Right Lung,Upper Left", "right lung, upper left"),
        ("in a kidney", "in the kidney"),
        ("None", "none"),
        (2, "2"),
    ],
)
def test_exact_ignores_form(prediction, reference):
    assert metrics.is_correct(prediction, reference)


@pytest.mark.parametrize(
    ("prediction", "reference"),
    [
        ("56", "5.6"),
        (".5", "5"),
        ("-5", "5"),
        ("5%", "5"),
        ("<3", "3"),
        ("ER+", "ER-"),
        ("T1", "T2"),
        ("hepatitis A", "hepatitis"),
        ("type A dissection", "type dissection"),
        ("normal", "no"),
        ("a", "the"),
        ("", ""),
        ("?", "."),
    ],
)
def test_exact_keeps_meaning(prediction, reference):
    assert not metrics.is_correct(prediction, reference)


@pytest.mark.parametrize(
    ("predictions", "cause"),
    [
        (["a"], "1 predictions, 2 references"),
        (["a", None], r"predictions\[1\] is None"),
        (np.array([1.0, np.nan]), r"predictions\[1\] is None or NaN"),
        (["a", ["b"]], r"predictions\[1\] must be a string"),
        (None, "predictions must be a list"),
        ("ab", "predictions must be a list"),
    ],
)
def test_bad_input_names_its_cause(predictions, cause):
    with pytest.raises(SeqaError, match=cause):
        metrics.tar_sc(predictions, ["a", "b"], [0, 0])


def test_empty_input_and_unknown_answer_types_are_refused():
    with pytest.raises(SeqaError, match="nothing to score"):
        metrics.tar_sc([], [], [])
    with pytest.raises(SeqaError, match="'other'"):
        metrics.vqa_accuracy(["a"], ["a"], ["other"])


def test_a_kind_with_no_rows_has_no_accuracy():
    assert metrics.vqa_accuracy(["a"], ["a"], ["CLOSED "]) == {
        "accuracy": 1,
        "accuracy_open": None,
        "accuracy_closed": 1,
    }
