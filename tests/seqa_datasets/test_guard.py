import json
from pathlib import Path

import openpyxl
import polars as pl
import pytest

import seqa_datasets
from seqa_core.rows import question_key
from seqa_datasets import check_paraphrase
from seqa_datasets.card import wording_figures
from seqa_datasets.guard.nli import NliCheck
from seqa_datasets.paraphrase import Rewrite
from seqa_datasets.paraphrase.rules import rewrites


def test_the_shared_cases(real_data):
    cases = [json.loads(line) for line in (real_data.parent / "cases" / "guard.jsonl").read_text().splitlines()]
    assert [check_paraphrase(c["question"], c["candidate"], c["answer"]).ok for c in cases] == [c["ok"] for c in cases]


@pytest.mark.parametrize(
    ("question", "candidate", "kind"),
    [
        ("Is the left kidney above the right adrenal?", "Is the right kidney above the left adrenal?", "side"),
        ("Is the liver larger than the spleen?", "Is the spleen bigger than the liver?", "comparison"),
        ("Is the mass 3 cm wide?", "Is the mass three mm wide?", "number"),
        ("Is the nodule hypoechoic?", "Does the nodule look hyperechoic?", "opposite terms"),
        ("Is this sarcoidosis?", "Does this show amyloidosis?", "term"),
        ("Is there an effusion?", "Isn't there an effusion?", "negation"),
        ("Which organ is largest?", "Which organ, the liver, is biggest?", "leak"),
        ("Which organ is largest?", "3. Name the biggest organ.", "chatter"),
    ],
)
def test_a_rejection_names_its_kind(question, candidate, kind):
    assert check_paraphrase(question, candidate, ["lung", "Liver"] if kind == "leak" else "yes").reason.startswith(kind)


@pytest.mark.parametrize(
    ("question", "candidate"),
    [
        ("Is the heart enlarged?", "Any cardiomegaly?"),
        ("Are 3 ribs broken?", "State whether three ribs are fractured."),
        ("Is there a pnemothorax?", "Can you see a pneumothorax right now?"),
        ("Is the liver not healthy?", "Does the liver look abnormal?"),
    ],
)
def test_synonyms_pass(question, candidate):
    assert check_paraphrase(question, candidate, "yes").ok


@pytest.mark.parametrize("question", ["Is there no left effusion?", "Where is the mass?", "What modality is this?"])
def test_the_rules_pass_the_guard(question):
    assert [text for text in rewrites(question) if not check_paraphrase(question, text)] == []


def test_the_nli_model_catches_a_contradiction():
    pairs = [("Is the left lung clear?", "Is the right lung clear?"), ("Is there a mass?", "Can a mass be seen?")]
    assert NliCheck()(pairs) == [True, False]


class Fixed:
    rounds, description = 1, ""

    def rewrite(self, requests):
        texts = ("=1+1 is the right liver normal?", "Does the liver look normal?")
        return [[Rewrite(text, "test") for text in texts if "liver" in request.question] for request in requests]


def test_a_marked_sheet_overrules_the_guard_and_survives_a_rebuild(slake_files):
    def questions(*reviews):
        corpus = seqa_datasets.augment(seqa_datasets.read("slake", slake_files), Fixed(), reviews=reviews)
        seqa_datasets.write_folder(corpus, Path("ld"))
        return set(corpus.rows.filter(origin="test")["question"])

    assert questions() == {"Does the liver look normal?"}
    (path,) = Path("ld").glob("rejected-*.xlsx")
    book = openpyxl.load_workbook(path)
    assert book.active["B2"].data_type == "s" and book.active["D2"].value.startswith("side")
    book.active["E2"] = " Keep"
    book.active.append(["is the liver normal", "Does the liver look normal?", "", "", "reject"])
    book.save(path)
    questions()
    assert questions(path) == {"=1+1 is the right liver normal?"}


@pytest.mark.parametrize("name", ["slake", "vqa-rad"])
def test_the_bank_is_full_varied_and_disjoint(real_data, name):
    rows = seqa_datasets.read(f"{name}-ld", real_data / name).rows
    assert rows.group_by("group_id").agg(full=(pl.col("origin") == "bank").sum() == 10)["full"].mean() >= 0.99
    figures = wording_figures(rows)
    assert figures["overlap"] <= 0.5 and figures["opening_share"] <= 0.1
    train, evaluation = rows.filter(split="train"), rows.filter(pl.col("split") != "train", origin="bank")
    assert set(map(question_key, train["question"])).isdisjoint(map(question_key, evaluation["question"]))
