import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqa_core.rows import SPLITS, question_key
from seqa_datasets import Corpus, augment
from seqa_datasets.paraphrase import Rewrite
from seqa_datasets.paraphrase.forms import sentence_forms
from seqa_datasets.paraphrase.rules import rewrites

QUESTIONS = [
    "Where is the liver in this image?",
    "where is the liver in this picture",
    "Where is the liver?",
    "Is there a mass?",
    "IS THERE A MASS",
    "The modality is...?",
]


@given(st.lists(st.tuples(st.sampled_from(QUESTIONS), st.sampled_from(SPLITS)), min_size=1), st.integers(1, 20))
def test_groups_are_whole_and_no_rewrite_crosses_from_train_to_evaluation(demo, asked, count):
    ids = [str(number) for number in range(len(asked))]
    questions, splits = zip(*asked, strict=True)
    source = demo.rows.head(len(asked)).with_columns(
        id=pl.Series(ids), group_id=pl.Series(ids), question=pl.Series(questions), split=pl.Series(splits)
    )
    rows = augment(Corpus(demo.about, source), count=count).rows
    assert rows.filter(variant=0).equals(source)
    assert rows["id"].is_unique().all()
    for _, group in rows.group_by("group_id"):
        assert group["variant"].to_list() == list(range(group.height))
        assert len(set(map(question_key, group["question"]))) == group.height <= count + 1
        assert group.select("image", "answer", "question_type", "split").n_unique() == 1
    train, evaluation = rows.filter(split="train"), rows.filter(pl.col("split") != "train")
    for one, other in ((train, evaluation), (evaluation, train)):
        new = one.filter(pl.col("variant") > 0)["question"]
        assert set(map(question_key, new)).isdisjoint(map(question_key, other["question"]))


def test_augmenting_again_tops_groups_up_and_keeps_their_rows(demo):
    few = augment(demo, count=3)
    more = augment(few, count=5).rows
    assert more.filter(pl.col("variant") <= 3).equals(few.rows)
    assert more.group_by("group_id").agg(pl.col("question").n_unique())["question"].unique().to_list() == [6]


class Offering:
    rounds, description = 1, ""

    def __init__(self, *texts):
        self.texts = texts

    def rewrite(self, requests):
        return [[Rewrite(text, "test") for text in self.texts] for _ in requests]


def test_a_choice_keeps_its_options_and_none_leaks_into_the_stem(demo):
    optional = {
        "options": [["film", "slide"], None],
        "other_answers": [["photograph"], None],
        "more_images": [[demo.rows["image"][0]], None],
        "patient": ["p1", None],
    }
    source = demo.rows.head(2).with_columns(question=pl.lit("What is this?"), answer=pl.lit("film"))
    source = source.hstack(pl.DataFrame(optional))
    offers = Offering("What is this slide?", "What is this photograph?", "Tell me what this is.")
    corpus = augment(Corpus(demo.about, source), offers, count=1)
    assert [rejection.reason.split(":")[0] for rejection in corpus.rejections] == ["leak", "leak"]
    rewritten = corpus.rows.filter(variant=1)
    assert rewritten["question"].to_list() == ["Tell me what this is."] * 2
    assert rewritten.select(*optional).to_dict(as_series=False) == optional


@pytest.mark.parametrize(
    ("question", "form"),
    [
        ("Are there no rib fractures?", "State whether there are no rib fractures."),
        ("Is this a T2 weighted image?", "State whether this is a T2 weighted image."),
        ("Is the liver not healthy?", "State whether the liver is not healthy."),
        ("Does the left lung look normal?", "State whether the left lung looks normal."),
        ("Can a mass be seen on the left?", "State whether a mass can be seen on the left."),
        ("How many kidneys are there in this image?", "Count the kidneys in this image."),
    ],
)
def test_parsed_questions_get_new_forms(question, form):
    assert form in rewrites(question)


@pytest.mark.parametrize(
    "question",
    [
        "Is there a mass and is it calcified?",
        "Is the aorta well visualized?",
        "Is the heart larger than normal?",
        "Is this image plane taken below the liver?",
        "Does the kidneys look normal?",
        "Where is the mass pressing?",
        "What is the shape of the lesion suggesting?",
    ],
)
def test_doubtful_shapes_are_not_parsed(question):
    assert sentence_forms(question) == []


def test_every_rewrite_keeps_the_words_that_carry_meaning():
    texts = rewrites("Is there no fluid > 2.5 cm in the left T1 region?")
    assert len(texts) >= 20
    assert all("no fluid > 2.5 cm in the left T1 region" in text for text in texts)
