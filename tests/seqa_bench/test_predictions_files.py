import json
from dataclasses import replace
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from PIL import Image

import seqa_datasets
from seqa_bench.scoring.loading import load_predictions
from seqa_core import SeqaError


@pytest.fixture(scope="module")
def corpus(demo):
    """Twelve different questions, with ids that could be taken for row numbers."""
    ids = pl.Series([str(n) for n in (*range(11, 0, -1), 40)])
    questions = pl.Series([f"What is in region {n}?" for n in range(12)])
    return replace(demo, rows=demo.rows.tail(12).with_columns(id=ids, group_id=ids, question=questions))


@pytest.fixture
def rows(corpus):
    return [row | {"reply": f"reply {n}"} for n, row in enumerate(corpus.split("test").to_dicts())]


def load(records, corpus=None, **columns):
    Path("p.json").write_text(json.dumps(records))
    return load_predictions(Path("p.json"), columns, corpus)


def replies(loaded):
    return loaded.table["prediction"].to_list()


def with_columns(corpus, **columns):
    return replace(corpus, rows=corpus.rows.with_columns(**{name: pl.Series(cells) for name, cells in columns.items()}))


IN_ORDER = [f"reply {n}" for n in range(12)]
WITHOUT_REFERENCES = {
    "M2I2": lambda n, r: {"qid": int(r["id"]), "answer": r["reply"]},
    "BiomedGPT": lambda n, r: {"question_id": r["id"], "answer": r["reply"]},
    "LLaVA-Med": lambda n, r: {
        "question_id": r["id"],
        "prompt": f"<image>\n{r['question']} Be brief.",
        "text": r["reply"],
    },
    "Alpaca": lambda n, r: {"instruction": "Be brief.", "input": r["question"], "predict": r["reply"]},
    "raw text beside the reply": lambda n, r: {"id": r["id"], "text": "It is so.", "prediction": r["reply"]},
    "wrapped prompts": lambda n, r: {"prompt": f"You are a doctor. {r['question']} Be brief.", "output": r["reply"]},
}
WITH_REFERENCES = {
    "lmms-eval 0.3": lambda n, r: {
        "doc_id": n,
        "doc": {"question": r["question"], "label": 3},
        "target": r["answer"],
        "filtered_resps": [r["reply"]],
    },
    "lmms-eval": lambda n, r: {
        "doc_id": n,
        "target": r["answer"],
        "filtered_resps": r["reply"],
        "slake_accuracy": {"id": r["id"], "prediction": "other", "answer_type": r["answer_type"].upper()},
        "input": f"{r['question']}\nAnswer the question using a single word or phrase.",
    },
    "VLMEvalKit": lambda n, r: {"index": n, "answer": r["answer"], "prediction": r["reply"]},
    "VLMEvalKit with ids": lambda n, r: {"index": r["id"], "answer": r["answer"], "prediction": r["reply"]},
    "MedEvalKit": lambda n, r: {"question": r["question"], "answer": r["answer"], "response": r["reply"], "correct": 1},
    "ms-swift": lambda n, r: {
        "response": r["reply"],
        "labels": r["answer"],
        "messages": [
            {"role": "user", "content": f"<image>{r['question']}"},
            {"role": "assistant", "content": r["reply"]},
        ],
        "images": [{"bytes": None, "path": f"C:\\data\\{r['image_id']}.png"}],
    },
    "LLaMA-Factory": lambda n, r: {
        "prompt": f"<|im_start|>user\n<|image_pad|>{r['question']}<|im_end|>\n<|im_start|>assistant\n",
        "predict": r["reply"],
        "label": f"{r['answer']}\n",
    },
    "row numbers": lambda n, r: {
        "id": n,
        "question": r["question"].lower(),
        "reference": r["answer"],
        "pred": r["reply"],
    },
    "questions as text": lambda n, r: {"text": r["question"], "gt_response": r["answer"], "pred_response": r["reply"]},
}


@pytest.mark.parametrize("tool", WITHOUT_REFERENCES | WITH_REFERENCES)
def test_each_tools_replies_reach_their_rows_in_any_order(corpus, rows, tool):
    records = [(WITHOUT_REFERENCES | WITH_REFERENCES)[tool](n, row) for n, row in enumerate(rows)][::-1]
    assert replies(load(records, corpus)) == IN_ORDER
    if tool in WITHOUT_REFERENCES:
        with pytest.raises(SeqaError, match="no reference answers"):
            load(records)
    else:
        alone = load(records).table.reverse()
        assert alone.select("prediction", pl.col("answer").str.strip_chars()).rows() == [
            (r["reply"], r["answer"]) for r in rows
        ]


def test_lmms_eval_gives_its_ids_answer_types_and_plain_questions(rows):
    table = load([WITH_REFERENCES["lmms-eval"](n, row) for n, row in enumerate(rows)]).table
    assert table.select("id", "question", "answer_type").rows() == [
        (r["id"], r["question"], r["answer_type"]) for r in rows
    ]


def test_an_object_from_ids_to_replies_leaves_the_other_rows_missing(corpus, rows):
    assert replies(load({row["id"]: row["reply"] for row in rows[3:]}, corpus)) == [None] * 3 + IN_ORDER[3:]


def test_the_columns_taken_are_always_named():
    loaded = load([{"idx": 1, "label": "cataract", "binarylabel": "disease", "model_pred": "disease"}])
    assert loaded.notes[0] == "Columns taken: prediction=model_pred; answer=label; row_number=idx."


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"question_id": 1, "image": "1.png", "text": "Is there a cast?", "answer": "no"}, "no predictions.*questions"),
        ({"question_id": 1, "image": "1.png", "text": "Name the joint.", "answer": "hip"}, "no predictions.*questions"),
        ({"question_id": 1, "text": "Is there a cast?\n<image>"}, "no predictions.*questions"),
        ({"instruction": "Which joint?", "output": "hip"}, "no predictions.*reference answers"),
        ({"answer": "yes", "gt": "no", "prediction": "yes"}, "both answer and gt"),
        ({"answer": "yes", "pred": "no", "response": "No."}, "both pred and response"),
        ({"doc_id": 0, "target": "A", "filtered_resps": [[-1.5, False], [-0.2, True]]}, "likelihood"),
        ({"id": 1, "answer": "a", "prediction": "a", "format_version": 2}, "newer release"),
    ],
)
def test_a_file_that_could_be_misread_is_refused(record, cause):
    with pytest.raises(SeqaError, match=cause):
        load([record])


def test_rival_references_do_not_matter_with_the_dataset(corpus, rows):
    records = [{"id": r["id"], "answer": "a", "gt": r["answer"], "prediction": r["reply"]} for r in rows]
    assert replies(load(records, corpus)) == IN_ORDER
    assert load(records, answer="gt").table["answer"].to_list() == [row["answer"] for row in rows]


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
        ([{"question": "What is in region 11 of the liver?", "prediction": "a"}], "is not in it"),
    ],
)
def test_a_doubtful_join_is_refused(corpus, records, cause):
    with pytest.raises(SeqaError, match=cause):
        load(records, corpus)


def test_a_reference_without_its_punctuation_still_bears_a_match_out(corpus):
    corpus = with_columns(corpus, answer=["X-ray"] * 12)
    assert replies(load([{"id": 40, "answer": "x ray", "prediction": "CT"}], corpus))[-1] == "CT"


def test_images_alone_do_not_bear_an_order_out(corpus, rows):
    with pytest.raises(SeqaError, match="no ids and no questions"):
        load([{"image_id": row["image_id"], "prediction": row["reply"]} for row in rows], corpus)


def test_a_repeated_question_is_paired_only_where_the_pairing_cannot_matter(corpus):
    corpus = with_columns(
        corpus, question=["Which?", *(f"Is it {n}?" for n in range(10)), "Which?"], answer=list("abcdefghijkl")
    )
    questions = corpus.rows["question"].sort().to_list()
    assert (
        replies(load([{"question": q, "response": q} for q in questions], corpus)) == corpus.rows["question"].to_list()
    )
    with pytest.raises(SeqaError, match="fits several rows"):
        load([{"question": q, "response": n} for n, q in enumerate(questions)], corpus)


def test_rows_in_the_order_of_their_numbers_as_text_are_matched(corpus):
    questions = ["Which?" if n in (2, 10) else f"Is it {n}?" for n in range(12)]
    records = [{"question": questions[n], "response": f"reply {n}"} for n in sorted(range(12), key=str)]
    assert replies(load(records, with_columns(corpus, question=questions))) == IN_ORDER


def test_the_hub_copys_order_of_vqa_rad_needs_no_references(real_data):
    corpus = seqa_datasets.read("vqa-rad", real_data)
    records = pl.read_ndjson(real_data / "predictions" / "qwen2-vl-2b.vqa-rad.jsonl")
    table = load(records.select("id", "question", prediction="reference").to_dicts(), corpus).table
    assert (table["prediction"] == table["answer"].str.to_lowercase().str.strip_chars()).all()


@pytest.mark.parametrize(("marks", "question"), [({}, "这是什么?"), ({"lang": "de"}, "Was ist das?")])
def test_rows_in_another_language_are_set_aside(corpus, rows, marks, question):
    records = [{"question": r["question"], "response": r["reply"]} | dict.fromkeys(marks, "en") for r in rows]
    records[5:5] = [{"question": question, "response": "CT"} | marks] * 3
    loaded = load(records, corpus)
    assert replies(loaded) == IN_ORDER
    assert "3 rows in another language than the dataset's were set aside." in loaded.notes
    assert load([record | {"answer": "CT"} for record in records]).table["question_type"][4:6].to_list() == [
        "what",
        "other",
    ]


def test_a_sample_scores_as_the_groups_that_it_drew(corpus):
    corpus = with_columns(corpus, group_id=[str(n // 3) for n in range(12)], answer=["yes"] * 12)
    about = {"model": "m", "probe": "reword", "status": "ok", "rule": "joint"}
    ours = corpus.split("test").drop("image")[3:8].with_columns(prediction=pl.lit("yes"), format_version=1)
    table = load([row | about | {"sample": True} for row in ours.to_dicts()], corpus).table
    assert table["prediction"].to_list() == ["yes"] * 5 + [None]
    assert table.select(*about, "sample").row(0, named=True) == about | {"sample": True}
    assert load(ours.to_dicts(), corpus).table.height == 12


def test_our_own_file_passes_through_and_its_riders_are_not_taken():
    row = {
        "id": "1",
        "question": "Which?",
        "answer": "B",
        "answer_type": "closed",
        "prediction": "A",
        "origin": "rules",
    }
    row |= {"options": ["B", "A"], "other_answers": ["b"], "patient": "p1", "model": "m", "probe": "options"}
    table = load([row | {"label": "7", "response": "x", "format_version": 1}]).table
    assert table.select(list(row)).to_dicts() == [row]


def test_another_tools_patients_are_only_numbers():
    records = [{"MRN": mrn, "answer": "a", "prediction": "a"} for mrn in ("900123", "900456", "900123")]
    assert load(records).table["patient"].to_list() == ["1", "2", "1"]
    exam = {"subject": "Anatomy", "options": ["a", "b"], "answer": "a", "prediction": "a"}
    assert "patient" not in load([exam]).table.columns


def test_a_letter_keeps_to_the_order_of_options_that_the_model_saw(corpus, rows):
    corpus = with_columns(corpus, options=[["ulna", "radius", "tibia"]] * 12, answer=["radius"] * 12)
    shuffled = {"id": 40, "A": "Radius", "B": "Tibia", "C": "Ulna", "answer": "A", "prediction": "A"}
    assert load([shuffled], corpus).table["options"].to_list()[-2:] == [
        ["ulna", "radius", "tibia"],
        ["radius", "tibia", "ulna"],
    ]
    assert replies(load([{"id": 40, "answer": "B", "prediction": "C"}], corpus))[-1] == "C"
    with pytest.raises(SeqaError, match="has the options"):
        load([shuffled | {"C": "Femur"}], corpus)


def test_a_dataset_with_options_in_its_questions_takes_a_file_that_has_them_too(corpus):
    corpus = with_columns(corpus, question=["Which?\nA. ulna\nB. radius"] * 12, answer=["B"] * 12)
    table = load([{"id": 40, "question": "Which?\nA. ulna\nB. radius", "answer": "B", "prediction": "B"}], corpus).table
    assert table.select("options", "answer", "prediction").row(-1) == (["ulna", "radius"], "radius", "B")


def test_where_references_are_numbers_so_are_the_replies():
    records = [{"choices": ["ulna", "radius"], "label": label, "pred": pred} for label, pred in ((0, 1), (1, "ulna"))]
    assert load(records).table.select("answer", "prediction").rows() == [("ulna", "B"), ("radius", "ulna")]


def test_open_and_closed_may_be_marked_as_the_question_type():
    records = [
        {"question_type": kind, "answer": "left", "prediction": "left"} for kind in ("Close", "open", "multiple-choice")
    ]
    assert load(records).table["answer_type"].to_list() == ["closed", "open", "closed"]


def test_groups_with_different_references_are_no_rewordings():
    def sizes(*groups):
        records = [{"group_id": n, "answer": a, "prediction": "a"} for n, answers in enumerate(groups) for a in answers]
        return load(records).table["group_id"].unique_counts().to_list()

    assert sizes(["Yes", "yes."], ["no", "no"], ["yes", "no"]) == [2, 2, 1, 1]
    assert sizes(["yes", "yes"], ["no", "hip"], ["yes", "no"]) == [1] * 6


def test_ids_that_number_the_images_are_not_duplicates(corpus, rows):
    records = [{"question_id": n // 2, "question": r["question"], "response": r["reply"]} for n, r in enumerate(rows)]
    assert replies(load(records, corpus)) == IN_ORDER


def test_a_workbook_gives_the_splits_sheet_and_never_just_the_first():
    book = openpyxl.Workbook()
    for name in ("train", "test"):
        for row in (["answer", "prediction"], ["a", name]):
            (book[name] if name in book else book.create_sheet(name)).append(row)
    book.save("p.xlsx")
    assert replies(load_predictions(Path("p.xlsx"))) == ["test"]
    with pytest.raises(SeqaError, match="holds 2 tables"):
        load_predictions(Path("p.xlsx"), split="validation")


def test_a_file_without_a_header_is_read_by_numbers():
    Path("p.tsv").write_text("Which joint?\thip\tknee\nWhich side?\tleft\tleft\n")
    with pytest.raises(SeqaError, match=r"no header.*--column prediction=NUMBER"):
        load_predictions(Path("p.tsv"))
    assert replies(load_predictions(Path("p.tsv"), {"answer": "2", "prediction": "3"})) == ["knee", "left"]


@pytest.mark.parametrize("ids", [("r9", "r4", "r7"), (0, 1, 2), (1, 2, 3)])
def test_replies_may_carry_the_ids_of_a_users_own_table(ids):
    Image.new("L", (8, 8)).save("a.png")
    pl.DataFrame(
        {"id": ids, "image": "a.png", "question": ["A?", "B?", "C?"], "answer": "no", "split": "test"}
    ).write_csv("t.csv")
    corpus = seqa_datasets.read("t.csv")
    for names in (ids, corpus.rows["id"]):
        loaded = load([{"qid": name, "answer": f"reply {n}"} for n, name in enumerate(names)][::-1], corpus)
        assert loaded.table.select("id", "prediction").rows() == [(f"test-{n}", f"reply {n}") for n in range(3)]
