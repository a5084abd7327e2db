import json
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

import seqa_datasets
from seqa_bench.display.table import Table, latex, markdown
from seqa_bench.display.terminal import terminal
from seqa_bench.scoring import score_files
from seqa_bench.scoring.results import score_table


@pytest.fixture(scope="module")
def corpus(demo):
    """Twelve different questions, with ids that could be taken for row numbers."""
    ids = pl.Series([str(n) for n in (*range(11, 0, -1), 40)])
    questions = pl.Series([f"What is in region {n}?" for n in range(12)])
    return replace(demo, rows=demo.rows.tail(12).with_columns(id=ids, group_id=ids, question=questions))


@pytest.fixture
def rows(corpus):
    return [row | {"reply": row["answer"] if n < 9 else "x"} for n, row in enumerate(corpus.split("test").to_dicts())]


def scores_of(records, corpus=None, **options):
    Path("p.json").write_text(json.dumps(records))
    return score_files([Path("p.json")], corpus, **options)[0].scores


def test_files_in_different_orders_are_paired(rows):
    for name, step, reply in (("a.json", 1, "reply"), ("b.json", -1, "answer")):
        records = [{"question": r["question"], "answer": r["answer"], "response": r[reply]} for r in rows[::step]]
        Path(name).write_text(json.dumps(records))
    _, same, better = score_files([Path("a.json"), Path("a.json"), Path("b.json")])
    assert same.scores["difference"]["intervals"]["accuracy"] == [0, 0]
    assert better.scores["difference"]["accuracy"] == 0.25


def test_sentences_are_read_leniently_by_default(rows):
    scores = scores_of([{"answer": r["answer"], "response": f"The answer is {r['answer']}."} for r in rows])
    assert (scores["accuracy"], scores["scorer"]) == (1, "lenient")


def test_one_scorer_serves_all_files_of_a_comparison(rows):
    for name, form in (("short.json", "{}"), ("long.json", "It is {}.")):
        records = [
            {"question": r["question"], "answer": r["answer"], "response": form.format(r["reply"])} for r in rows
        ]
        Path(name).write_text(json.dumps(records))
    short, long = score_files([Path("short.json"), Path("long.json")])
    assert (short.scores["scorer"], long.scores["difference"]["accuracy"]) == ("lenient", 0)


def test_a_files_one_model_and_rule_go_into_the_scores(corpus):
    table = corpus.rows.with_columns(
        prediction="answer", model=pl.lit("ours"), rule=pl.Series(["same", "balanced"] * 6)
    )
    scores = score_table(table, "auto", corpus, []).scores
    assert (scores["model"], "rule" in scores) == ("ours", False)


def test_the_shared_files_give_their_figures_by_default(real_data):
    folder = real_data.parent / "cases" / "files"
    checked = 0
    for name, case in json.loads((folder / "expected.json").read_text()).items():
        wanted = case["expected"]
        if case["command"] == f"seqa score {name}" and ("accuracy" in wanted or "correct" in wanted):
            (result,) = score_files([folder / name])
            found = result.scores | {"correct": (result.scored.rows["credit"] == 1).to_list()}
            for key in wanted.keys() & found.keys():
                assert found[key] == pytest.approx(wanted[key], abs=1e-4), (name, key)
            checked += 1
    assert checked >= 12


def test_the_real_files(real_data):
    paths = sorted((real_data / "predictions").iterdir())
    for corpus in (None, seqa_datasets.read("vqa-rad", real_data)):
        results = score_files(paths, corpus)
        assert [round(451 * result.scores["accuracy"]) for result in results] == [305 + 11, 234, 170 + 2]


def test_markup_stays_text_in_every_format():
    table = Table("t", ["a"], [[r"[bold]\input{x} | <b>_&%" + "\x1b[2J"]])
    assert r"{}[bold]\textbackslash{}input\{x\} \textbar{} \textless{}b\textgreater{}\_\&\%" in latex(table)
    assert r"[bold]\\input{x} \| \<b\>\_\&%" in markdown(table)
    assert "[bold]" in terminal(table) and "\x1b" not in terminal(table)
