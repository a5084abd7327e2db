import json
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

import seqa_datasets
from seqa_bench.display.table import Table, latex, markdown, terminal
from seqa_bench.scoring import score_files
from seqa_core import SeqaError, large_tables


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


LAYOUTS = {
    "M2I2": lambda n, r: {"qid": int(r["id"]), "answer": r["reply"]},
    "BiomedGPT": lambda n, r: {"question_id": r["id"], "answer": r["reply"]},
    "LLaVA-Med": lambda n, r: {
        "question_id": r["id"],
        "prompt": f"<image>\n{r['question']} Be brief.",
        "text": r["reply"],
    },
    "lmms-eval": lambda n, r: {
        "doc_id": n,
        "doc": {"question": r["question"]},
        "target": r["answer"],
        "filtered_resps": [r["reply"]],
    },
    "VLMEvalKit": lambda n, r: {"index": n, "answer": r["answer"], "prediction": r["reply"]},
    "MedEvalKit": lambda n, r: {"question": r["question"], "answer": r["answer"], "response": r["reply"]},
    "row numbers": lambda n, r: {
        "id": n,
        "question": r["question"].lower(),
        "reference": r["answer"],
        "pred": r["reply"],
    },
}


@pytest.mark.parametrize("tool", LAYOUTS)
def test_each_tools_layout_scores_in_any_order(corpus, rows, tool):
    records = [LAYOUTS[tool](n, row) for n, row in enumerate(rows)][::-1]
    assert scores_of(records, corpus)["accuracy"] == 0.75
    if tool in ("M2I2", "BiomedGPT", "LLaVA-Med"):
        with pytest.raises(SeqaError, match="no reference answers"):
            scores_of(records)
    else:
        alone = scores_of(records)
        assert (alone["accuracy"], alone["tar_sc"]) == (0.75, None)
        assert any("Consistency needs groups" in note for note in alone["notes"])


def test_missing_predictions_count_as_wrong(corpus, rows):
    scores = scores_of(
        [{"id": row["id"], "reply": row["reply"]} for row in rows[3:]], corpus, columns={"prediction": "reply"}
    )
    assert (scores["accuracy"], scores["missing"]) == (0.5, 3)


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        ([{"qid": n, "answer": "a"} for n in range(1, 12)], "look like row numbers"),
        ([{"index": n, "prediction": "a"} for n in range(12)], "only row numbers"),
        ([{"qid": 40, "answer": "a"}] * 2, "duplicate rows for the id '40'"),
        ([{"qid": 40, "answer": "a"}, {"qid": 99, "answer": "a"}], "unknown, such as '99'"),
        ([{"id": 40, "question": "Is it big?", "prediction": "a"}], "has the question 'is it big'"),
        ([{"id": 40, "answer": "other", "prediction": "a"}], "has the answer 'other'"),
        ([{"prediction": "a"}] * 12, "no ids and no questions"),
        ([{"id": 40, "question": "What is in region 11?", "answer": "left"}], "no prediction column"),
    ],
)
def test_a_doubtful_join_is_refused(corpus, records, cause):
    with pytest.raises(SeqaError, match=cause):
        scores_of(records, corpus)


def test_images_alone_do_not_bear_an_order_out(corpus, rows):
    with pytest.raises(SeqaError, match="no ids and no questions"):
        scores_of([{"image_id": row["image_id"], "prediction": row["reply"]} for row in rows], corpus)


def test_a_question_that_fits_several_rows_is_refused(demo):
    records = demo.split("test").select("question", response="answer").head(9).to_dicts()
    with pytest.raises(SeqaError, match="fits several rows"):
        scores_of(records, demo)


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


@pytest.mark.parametrize("form", ["csv", "ndjson", "json", "parquet"])
def test_the_reader_for_large_files_gives_the_same_scores(corpus, monkeypatch, form):
    table = corpus.rows.drop("image").with_columns(Prediction=pl.Series(["None", "no", None, 'a, "b"\nc'] * 3))
    getattr(table, f"write_{form}")(path := Path(f"p.{form}"))
    careful = score_files([path])[0].scores
    monkeypatch.setattr(large_tables, "LARGE_BYTES", 0)
    monkeypatch.setattr(large_tables, "read_table", None)
    assert score_files([path])[0].scores == careful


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
