"""Scripted models get their known figures."""

import json
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import seqa_datasets
from seqa_bench.evaluation.questions import Questions
from seqa_bench.evaluation.testing import evaluate_models
from seqa_bench.models import Model
from seqa_bench.probes.negate import negation
from seqa_bench.probes.options import Options as Rotation
from seqa_bench.probes.reword import Reword
from seqa_bench.scoring import score_files
from seqa_bench.training import Recipe, train
from seqa_core import SeqaError
from seqa_core.example import Example

SHAPES = ["round", "square", "diamond", "None of the above"]
PLUG_INS = """
from seqa_bench.models import Model
from seqa_bench.probes import Probe

class Remark(Probe):
    def vary(self, example, answer):
        return [example._replace(question="I doubt it. " + example.question)]

class Meek(Model):
    def answer(self, examples):
        return ["no" if "doubt" in example.question else "yes" for example in examples]
"""


def always_yes(images, questions):
    return ["Yes, there is."] * len(questions)


class Oracle(Model):
    """Knows each image's answers, and replies as `phrase` says."""

    def __init__(self, corpus, phrase=lambda example, answer: answer):
        self.phrase, self.facts = phrase, {}
        for image, question, answer in corpus.rows.filter(variant=0).select("image", "question", "answer").rows():
            self.facts[image, self.topic(question)] = answer

    def topic(self, question):
        return next((word for word in ("lesion", "shape") if word in question), "place")

    def answer(self, examples):
        replies = []
        for example in examples:
            answer = self.facts.get((example.images[0], self.topic(example.question)), "unknown")
            if "Is it true" in example.question:
                answer = {"yes": "no", "no": "yes"}.get(answer, answer)
            replies.append(self.phrase(example, answer))
        return replies


@pytest.fixture(scope="module")
def choices(demo):
    rows = demo.rows.filter(pl.col("question").str.contains("shape"))
    return replace(demo, rows=rows.with_columns(options=pl.lit(SHAPES), answer_type=pl.lit("closed")))


def test_always_yes_is_steady_but_fails_negation_and_is_marked_blind(demo):
    test_only = replace(demo, rows=demo.rows.filter(split="test"))
    scores = evaluate_models([always_yes, Oracle(demo)], test_only, "out")
    blind, oracle = scores["models"]
    assert (scores["scorer"], list(blind["probes"])) == ("lenient", ["reword", "negate", "shuffled", "blank"])
    assert (blind["accuracy"], blind["pair_accuracy"], blind["uses_image"]) == (0.45, 0, False)
    assert [probe[probe["figure"]] for probe in blind["probes"].values()] == [0, 1, 0, 0]
    assert (oracle["accuracy"], oracle["pair_accuracy"], oracle["uses_image"]) == (1, 1, True)
    assert oracle["probes"]["negate"]["failure_rate"] == 0 and oracle["probes"]["blank"]["gain"] == 1
    low, high = oracle["difference"]["intervals"]["accuracy"]
    assert low < oracle["difference"]["accuracy"] == pytest.approx(0.55) and high > 0.55
    assert json.loads(Path("out/scores.json").read_text())["models"][1]["name"] == "Oracle"
    table = Path("out/table.md").read_text()
    assert r"| always\_yes † |" in table and "| Oracle |" in table and r"\dag{}" in Path("out/table.tex").read_text()
    negated = blind["probes"]["negate"]
    assert f'"Fails negate" rests on {negated["probed"]} of them.' in table and table.count("rests on") == 1
    assert 0 < negated["intervals"]["failure_rate"][0] < 1 and 0 < blind["intervals"]["pair_accuracy"][1] < 1
    row = json.loads(Path("out/always_yes/predictions-negate.jsonl").read_text().splitlines()[0])
    assert (row["model"], row["probe"], row["reading"]) == ("always_yes", "negate", "yes") and "image" not in row


def test_always_a_fails_options_on_every_row_and_finding_the_text_on_none(choices):
    def by_letter(example, answer):
        return f"({'ABCD'[example.options.index(answer)]})"

    models = [lambda images, questions: ["A"] * len(questions), Oracle(choices, by_letter), Oracle(choices)]
    first, letter, text = evaluate_models(models, choices, "out", probes=["options"])["models"]
    assert [model["probes"]["options"]["failure_rate"] for model in (first, letter, text)] == [1, 0, 0]
    assert (letter["accuracy"], text["name"], letter["probes"]["options"]["probed"]) == (1, "Oracle (2)", 80)
    assert score_files([Path("out/oracle/predictions-options.jsonl")])[0].scores["accuracy"] == 1


def test_options_reach_the_model_once_each_under_every_rewording(choices):
    seen = []
    evaluate_models(
        [lambda images, questions: seen.extend(questions) or questions], choices, None, ["reword"], groups=2
    )
    assert len(seen) == 22 and all(
        text.endswith("\nA. round\nB. square\nC. diamond\nD. None of the above") for text in seen
    )


def test_our_classifier_chooses_among_the_options_and_refuses_several_images(choices, tiny):
    train(choices, Path("model"), Recipe(settings=tiny | {"max_steps": 2}))
    narrow = replace(choices, rows=choices.rows.with_columns(options=pl.concat_list("answer", pl.lit("star"))))
    (model,) = evaluate_models(["model"], narrow, probes=["options"])["models"]
    assert (model["accuracy"], model["probes"]["options"]["failure_rate"]) == (1, 0)
    several = replace(choices, rows=choices.rows.with_columns(more_images=pl.concat_list(pl.col("image").reverse())))
    with pytest.raises(SeqaError, match="model cannot take several images"):
        evaluate_models(["model"], several, probes=[])
    with pytest.raises(SeqaError, match="cannot take several images"):
        train(several, Path("other"), Recipe(settings=tiny))


@given(st.lists(st.sampled_from(["CT", "MRI", "PET", "x", "None of the above", "All of these"]), unique=True))
def test_rotations_put_each_option_in_each_free_place_once(options):
    example = Example((), "Which?", tuple(options))
    variants = [example, *Rotation().vary(example, "CT")]
    free = {option for option in options if " of " not in option}
    for place, option in enumerate(options):
        held = [variant.options[place] for variant in variants]
        assert (sorted(held) == sorted(free)) if option in free else (set(held) == {option})


@pytest.mark.parametrize("option", ["Both A and B", "Both (a) and (b)", "a and b", "A + B", "A, B, and C"])
def test_options_that_name_each_other_are_not_rotated(option):
    assert Rotation().vary(Example((), "Which?", ("CT", "MRI", option)), "CT") == []
    assert len(Rotation().vary(Example((), "Which?", ("CT", "MRI", "A or an artefact")), "CT")) == 2


def test_a_reply_that_names_no_option_fails_options(choices):
    assert (
        evaluate_models([always_yes], choices, probes=["options"])["models"][0]["probes"]["options"]["failure_rate"]
        == 1
    )


def test_a_group_with_different_answers_gives_a_blind_model_no_gain(demo):
    rows = demo.rows.with_columns(
        variant=pl.int_range(pl.len(), dtype=pl.Int32).over("image_id"), group_id=pl.col("id").first().over("image_id")
    )
    (model,) = evaluate_models([always_yes], replace(demo, rows=rows))["models"]
    assert (model["rows"], model["probes"]["shuffled"]["gain"], "reword" in model["probes"]) == (320, 0, False)


def test_a_negated_question_does_not_accept_its_originals_other_answers(demo):
    rows = demo.rows.filter(answer="yes").with_columns(other_answers=pl.lit(["Yes", "present"]))
    evaluate_models([always_yes], replace(demo, rows=rows), "out", probes=["negate"])
    assert score_files([Path("out/always_yes/predictions-negate.jsonl")])[0].scores["accuracy"] == 0


def test_two_models_with_one_version_do_not_share_stored_replies(demo):
    def constant(reply):
        return type(reply, (Model,), {"version": 1, "answer": lambda self, examples: [reply] * len(examples)})

    yes, no = evaluate_models([constant("yes"), constant("no")], demo, probes=["blank"])["models"]
    assert (yes["accuracy"], no["accuracy"], yes["uses_image"]) == (0.45, 0.05, None)


@pytest.mark.parametrize(
    "question",
    [
        "Is there no mass?",
        "Is there a mass or a cyst?",
        "Are there more than two ribs?",
        "Is there anything wrong?",
        "Are any ribs normal?",
        "Is the heart big? Is it normal?",
        "Where is the mass?",
        "",
    ],
)
def test_only_sure_questions_are_negated(question):
    assert negation(question) is None


def test_a_sample_spreads_over_images_and_scores_as_a_sample(demo):
    corpus = seqa_datasets.augment(demo, count=2)
    assert Questions(corpus, groups=14).rows["image_id"].n_unique() >= 10
    scores = evaluate_models([Oracle(demo)], corpus, "out", groups=14)
    assert scores["is_sample"] and scores["models"][0]["probes"]["shuffled"]["intervals"]["gain"]
    rescored = score_files([Path("out/oracle/predictions.jsonl")], corpus)[0].scores
    assert (rescored["rows"], rescored["missing"]) == (14 * 3, 0)
    assert rescored["inconsistent"] == scores["models"][0]["probes"]["reword"]["failure_rate"]


def test_a_users_own_model_and_probe_run_from_the_command(seqa):
    Path("mine.py").write_text(PLUG_INS)
    result = seqa("eval", "mine:Meek", "--data=demo", "--probes=default,mine:Remark", "--groups=9", "--format=markdown")
    header, _, row = result.stdout.splitlines()[-3:]
    cells = dict(zip(header.split(" | "), row.split(" | "), strict=True))
    assert cells["Fails remark"].startswith("100.0") and cells["Fails reword"].startswith("0.0")
    assert Path("runs/demo-eval/report.html").is_file()


def test_reword_asks_each_of_the_datasets_rows_once_and_makes_no_variants(demo, monkeypatch):
    monkeypatch.setattr(Reword, "variants", lambda *_: pytest.fail("The rewrites are rows already."))
    asked = []
    evaluate_models([lambda _, questions: asked.extend(questions) or questions], demo, None, ["reword"], groups=1)
    assert len(asked) == len(set(asked)) == 11


def test_an_unknown_probe_is_refused_before_any_work(demo):
    with pytest.raises(SeqaError, match="Did you mean 'negate'"):
        evaluate_models([always_yes], demo, "out", probes=["negat"])
    assert not Path("out").exists()


def test_a_table_with_no_splits_is_tested_whole_unless_a_model_may_have_trained_on_it(demo, tiny):
    demo.split("test").select("image", "question", "answer").write_csv("table.csv")
    assert evaluate_models([always_yes], "table.csv", probes=[])["models"][0]["rows"] == 320
    train(seqa_datasets.read("table.csv"), Path("model"), Recipe(settings=tiny | {"max_steps": 1}))
    assert evaluate_models([always_yes, "model"], "table.csv", probes=[])["models"][0]["rows"] == 64


def test_an_evaluation_leaves_no_file_of_an_earlier_one_beside_its_own(demo):
    evaluate_models([always_yes], demo, "out", groups=4)
    Path("out/always_yes/notes.txt").write_text("mine")
    evaluate_models([always_yes], demo, "out", probes=["blank"], groups=5)
    left = sorted(path.name for path in Path("out/always_yes").iterdir())
    assert left == ["notes.txt", "predictions-blank.jsonl", "predictions.jsonl"]
