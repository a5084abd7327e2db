import json

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqa_core import SeqaError
from seqa_core.rows import SPLITS, question_key
from seqa_datasets import Corpus, augment
from seqa_datasets.paraphrase import Rewrite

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


def asking(demo, questions):
    return Corpus(
        demo.about,
        demo.split("train").head(len(questions)).with_columns(question=pl.Series(questions), split=pl.lit("train")),
    )


def test_a_new_id_must_be_free(demo):
    rows = asking(demo, ["Is there a mass?", "Is there a cyst?"]).rows
    ids = pl.Series(["a", "a#1"])
    with pytest.raises(SeqaError, match="'a#1' is needed for a rewrite"):
        augment(Corpus(demo.about, rows.with_columns(id=ids, group_id=ids)))


def test_a_question_of_several_images_is_not_asked_of_one(demo):
    rows = asking(demo, ["Is there a mass?"]).rows.with_columns(more_images=pl.concat_list("image"))
    questions = augment(Corpus(demo.about, rows), "rules").rows["question"]
    assert len(questions) == 11 and not questions.str.contains("image|picture").any()


@pytest.mark.parametrize(
    "questions",
    [
        ["Ist die linke Lunge abnormal?", "Wo ist die Leber?", "Pleuraerguss links?"],
        ["Is de linker long normaal?", "Is er een fractuur?", "Waar is de lever?", "Is het hart vergroot?"],
        ["左肺是否异常?", "这是什么?"],
    ],
)
def test_a_dataset_in_another_language_is_refused(demo, questions):
    with pytest.raises(SeqaError, match="not in English"):
        augment(asking(demo, questions))


def test_an_odd_row_in_another_language_only_goes_without_rewrites(demo, caplog):
    corpus = augment(asking(demo, ["Is there a mass?", "Wo ist die Leber?", "Is situs inversus present?"]))
    assert corpus.rows.group_by("group_id", maintain_order=True).len()["len"].to_list() == [11, 1, 11]
    assert "Wo ist die Leber?" in caplog.text


def test_a_users_paraphraser_is_found_by_its_import_path(demo, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "my_writer.py").write_text(
        "from seqa_datasets.paraphrase import Rewrite\n"
        "class Writer:\n"
        "    rounds, description = 1, 'Mine.'\n"
        "    def rewrite(self, requests):\n"
        "        return [[Rewrite('Any mass?', 'mine')] for _ in requests]\n"
    )
    corpus = augment(asking(demo, ["Is there a mass?"]), "my_writer:Writer", count=1)
    assert corpus.rows["origin"].to_list() == ["original", "mine"] and "Mine." in corpus.about.notes
    with pytest.raises(SeqaError, match="not a paraphraser"):
        augment(demo, "statistics:mean")


def test_the_bank_rewords_the_test_split_of_path_vqa(real_data, demo):
    images = json.loads((real_data / "path-vqa" / "pvqa_test.json").read_text(encoding="utf-8"))
    questions = [question for image in images for question in image["sentf"]["pvqa"]][::10]
    ids = pl.Series([str(number) for number in range(len(questions))])
    source = demo.rows[[0] * len(questions)].with_columns(
        id=ids, group_id=ids, question=pl.Series(questions), answer=pl.lit("")
    )
    rows = augment(Corpus(demo.about, source)).rows
    assert rows.group_by("group_id").agg(full=(pl.col("origin") == "bank").sum() == 10)["full"].mean() >= 0.95
    pairs = rows.filter(origin="bank").join(source, on="group_id").select("question_right", "question")
    assert not any(f" {question_key(old)} " in f" {question_key(new)} " for old, new in pairs.iter_rows())
