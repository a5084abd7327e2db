from dataclasses import replace

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seqa_core import SeqaError
from seqa_datasets import changed_prior_split


def share_of_no(corpus):
    return [(corpus.split(name).filter(question_type="yes/no")["answer"] == "no").mean() for name in corpus.splits]


def spanning(corpus, column):
    return (corpus.rows.group_by(column).agg(pl.col("split").n_unique())["split"] > 1).sum()


@settings(max_examples=6)
@given(st.integers(0, 1000), st.sampled_from(["image", "question"]))
def test_the_commonest_answers_swap_and_only_the_published_way_shares_images(demo, seed, by):
    split = changed_prior_split(demo, seed, by)
    assert sorted(split.rows["id"]) == sorted(demo.rows["id"])
    train, validation, test = share_of_no(split)
    assert train > 0.9 and max(validation, test) < 0.15
    assert (spanning(split, "image") > 0) == (by == "question")
    assert split.fingerprint == changed_prior_split(replace(demo, rows=demo.rows), seed, by).fingerprint
    assert split.fingerprint != changed_prior_split(demo, seed + 1, by).fingerprint


def test_patients_stay_whole_and_the_note_gives_the_shift_that_was_reached(demo):
    patient = (pl.col("image_id").rank("dense") // 6).cast(pl.String)
    split = changed_prior_split(replace(demo, rows=demo.rows.with_columns(patient=patient)))
    assert spanning(split, "patient") == 0 and share_of_no(split)[0] > 0.5 > share_of_no(split)[2]
    assert "The prior shifts by 0." in split.about.notes[-1] and not split.about.reverses_priors


def test_a_prior_that_whole_images_can_reverse_is_declared_reversed(demo):
    yes_or_no = replace(demo, rows=demo.rows.filter(question_type="yes/no"))
    assert changed_prior_split(yes_or_no).about.reverses_priors


def test_one_patient_cannot_be_split(demo):
    with pytest.raises(SeqaError, match="too few separate"):
        changed_prior_split(replace(demo, rows=demo.rows.with_columns(patient=pl.lit("p"))))
