from collections import defaultdict
from statistics import mean

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqa_metrics import pair_accuracy, pairs
from seqa_metrics.summary import Scored

answers = st.sampled_from(["yes", "no", "liver"])
questions = st.sampled_from(["Is there a mass?", "is there a mass", "Is it a CT?"])


def brute_force(rows):
    hits = defaultdict(lambda: defaultdict(list))
    for prediction, reference, question in rows:
        hits[question][reference].append(prediction == reference)
    sides = [(each["yes"], each["no"]) for each in hits.values() if each["yes"] and each["no"]]
    weights = [min(len(yes), len(no)) for yes, no in sides]
    return np.average([mean(yes) * mean(no) for yes, no in sides], weights=weights) if sides else None


@given(st.lists(st.tuples(answers, answers, questions), min_size=1, max_size=20))
def test_it_matches_a_brute_force_count(rows):
    assert pair_accuracy(*zip(*rows, strict=True)) == pytest.approx(brute_force(rows))


@given(st.lists(st.tuples(answers, questions, st.booleans()), min_size=1, max_size=20), st.randoms())
def test_whatever_ignores_the_image_scores_zero(rows, random):
    references, asked, is_turned = zip(*rows, strict=True)
    options = [["no", "yes"] if turned else ["yes", "no"] for turned in is_turned]
    blind = defaultdict(lambda: random.choice(["A", "B", "yes", "No, it is not."]))
    predictions = [blind[shown] for shown in zip(asked, is_turned, strict=True)]
    assert pair_accuracy(predictions, references, asked, options=options) in (0, None)


def test_each_resample_is_the_figure_of_the_images_drawn(monkeypatch):
    monkeypatch.setattr(pairs, "QUESTIONS_AT_ONCE", 2)
    random = np.random.default_rng(0)
    table = pl.DataFrame({name: random.choice(["yes", "no"], 100) for name in ("prediction", "answer")}).with_columns(
        question=pl.Series([f"Is there a mass {n % 5}?" for n in range(100)]),
        image_id=np.arange(100) // 5,
        answer_type=pl.lit("closed"),
    )
    scored = Scored(table)
    drawn = table[np.arange(100).repeat(scored.resampler.weights[7][scored.resampler.blocks].astype(int))]
    assert scored.estimates["pair_accuracy"].draws[7] == pytest.approx(brute_force(drawn[:, :3].rows()))
    assert scored.summary()["pair_accuracy"] == pytest.approx(brute_force(table[:, :3].rows()))
    assert scored.difference(scored)["intervals"]["pair_accuracy"] == [0, 0]
