import doctest
from concurrent.futures import ThreadPoolExecutor

import evaluate
import polars as pl
import pytest

import seqa_metrics
from seqa_metrics.registration import MODULE_NAMES, MODULES_FOLDER
from seqa_metrics.summary import summarize

ROWS = {"predictions": list("aaabcddef"), "references": list("aaaaadddd"), "group_ids": [0] * 5 + [1] * 4}


@pytest.mark.parametrize("name", MODULE_NAMES)
def test_each_metric_cards_example_holds(name):
    assert doctest.testfile(str(MODULES_FOLDER / name / "README.md"), module_relative=False) == (0, 2)


@pytest.mark.parametrize("keep_in_memory", [False, True])
def test_rows_may_arrive_in_parts_and_the_module_can_be_reused(keep_in_memory):
    metric = evaluate.load("tar_sc", keep_in_memory=keep_in_memory)
    metric.add(prediction="a", reference="a", group_ids=0)
    metric.add_batch(**{name: values[1:6] for name, values in ROWS.items()})
    assert metric.compute(**{name: values[6:] for name, values in ROWS.items()}) == {"tar_sc": pytest.approx(0.55)}
    assert metric.compute(predictions=["a"], references=["a"], group_ids=["g"]) == {"tar_sc": 1}


def test_modules_with_different_inputs_combine():
    combined = evaluate.combine(["tar_sc", "consistency_level", "consensus", "anqi"])
    direct = combined.compute(**ROWS, image_ids=["i"] * 9, scorer="exact")
    assert (direct["tar_sc"], direct["consistency_level"], direct["anqi"]) == pytest.approx((0.55, 2.5, 9))
    combined.add_batch(**{name: values[1:] for name, values in ROWS.items()}, image_ids=["i"] * 8)
    combined.add("a", "a", group_ids=0, image_ids="i")
    assert combined.compute() == direct


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"predictions": [*"aaaaaaaa", None]}, r"predictions\[8\] is None"),
        ({"group_ids": [0]}, "differ in length"),
        ({"group_ids": None}, "group_ids must be a list"),
        ({name: [] for name in ROWS}, "nothing to score"),
        (dict.fromkeys(ROWS), "nothing to score"),
        ({"scorrer": "exact"}, "Did you mean 'scorer'"),
        ({"scorer": "fuzzy"}, "Unknown scorer"),
    ],
)
def test_bad_input_is_refused_and_leaves_nothing_behind(change, cause):
    metric = evaluate.load("tar_sc")
    with pytest.raises(ValueError, match=cause):
        metric.compute(**ROWS | change)
    assert metric.compute(**ROWS) == {"tar_sc": pytest.approx(0.55)}


def test_two_processes_share_groups_whichever_package_they_import_first(python):
    def work(rank):
        script = f"""
import {"seqa_metrics, evaluate" if rank else "evaluate, seqa_metrics"}
metric = evaluate.load("tar_sc", num_process=2, process_id={rank}, experiment_id="two")
print(metric.compute(**{{name: values[{rank}::2] for name, values in {ROWS}.items()}}))
"""
        return python("-c", script, HF_HUB_OFFLINE="1").stdout.strip()

    assert list(ThreadPoolExecutor(2).map(work, range(2))) == ["{'tar_sc': 0.55}", "None"]


def test_functions_modules_and_the_summary_give_the_same_figures():
    rows = {
        "predictions": ["The heart is enlarged.", "Yes", "(B)", "It is the radius.", "MR", "It is a CT."],
        "references": ["yes", "yes", "radius", "radius", "MRI", "MRI"],
        "questions": ["Is the heart enlarged?"] * 2 + ["Which bone?"] * 2 + ["What scan is it?"] * 2,
        "options": [None, None, ["ulna", "radius"], ["radius", "ulna"], None, None],
        "other_answers": [None] * 4 + [["MR"]] * 2,
        "group_ids": [0, 0, 1, 1, 2, 2],
    }
    table = pl.DataFrame(rows).rename(
        {"predictions": "prediction", "references": "answer", "questions": "question", "group_ids": "group_id"}
    )
    summary = summarize(table.with_columns(answer_type=pl.lit("open")))
    combined = evaluate.combine(["tar_sc", "consensus", "consistency_level", "pair_accuracy"])
    combined.add_batch(**rows)
    modules = combined.compute()
    assert modules == {name: pytest.approx(summary[name]) for name in modules}
    assert seqa_metrics.tar_sc(**rows) == modules["tar_sc"] == pytest.approx(5 / 6)
