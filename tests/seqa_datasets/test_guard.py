import json
from collections import Counter
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import seqa_datasets
from seqa_core.rows import question_key
from seqa_datasets import check_paraphrase
from seqa_datasets.card import wording_figures
from seqa_datasets.guard.language import foreign_language
from seqa_datasets.guard.nli import NliCheck
from seqa_datasets.paraphrase import Rewrite


@pytest.mark.parametrize("name", ["guard.jsonl", "guard-other-fields.jsonl"])
def test_the_shared_cases(real_data, name):
    cases = [json.loads(line) for line in (real_data.parent / "cases" / name).read_text().splitlines()]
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
        ("Is the disc of the OD pale?", "Is the disc of the OS pale?", "side"),
        ("Is the carcinoma in situ?", "Is the carcinoma invasive?", "finding"),
        ("Where is the ulcer?", "How big is the ulcer?", "what is asked"),
        ("Where is the ulcer in this region?", "What is the ulcer in this region?", "what is asked"),
        ("Is this a grade I tumor?", "Is this a grade II tumor?", "number"),
        ("Is this type A?", "Is this type B?", "term"),
        ("Are both lungs affected?", "Are the lungs affected?", "side"),
        ("Is the liver visible?", "Is liver disease visible?", "finding"),
        ("Does the tumor invade the nerve?", "Is the tumor invaded by the nerve?", "roles"),
        ("Are there hard exudates and soft drusen?", "Are there soft exudates and hard drusen?", "roles"),
        ("Is there atypia and necrosis?", "Can you see atypia or necrosis?", "roles"),
        ("Is there fibrosis?", "Is there increased fibrosis?", "opposite terms"),
        ("What is causing the obstruction?", "What is the obstruction causing?", "roles"),
        ("Is twin A larger than twin B?", "Is twin B bigger than twin A?", "comparison"),
        ("Is the liver larger than the spleen?", "Is the liver smaller than the spleen?", "opposite terms"),
        ("Was contrast given?", "Should contrast be given?", "what is asked"),
        ("Which rib is fractured?", "Fractured rib?", "form"),
        ("Which organ is on the left side?", "Organ on the left side?", "form"),
        ("Ist die linke Lunge abnormal?", "Ist die rechte Lunge abnormal?", "language"),
        ("左肺是否异常?", "右肺是否异常?", "language"),
    ],
)
def test_a_rejection_names_its_kind(question, candidate, kind):
    assert check_paraphrase(question, candidate, ["lung", "Liver"] if kind == "leak" else ()).reason.startswith(kind)


LOOK_ALIKES = (
    "ileum/ilium ileum/ileus abduction/adduction hypotrophy/hypertrophy perineal/peroneal miosis/mitosis "
    "afferent/efferent keratosis/keratitis osteoblast/osteoclast esotropia/exotropia melanotic/amelanotic "
    "ureteritis/urethritis dysphagia/dysphasia intrahepatic/perihepatic esophagus/esophagitis cd20/cd30 "
    "papillary/pupillary endometriosis/endometritis endometrium/uterus epidermis/dermis "
    "pericarditis/myocarditis adenoma/tumor leukocytosis/leukocytes bilateral/lateral"
)


@pytest.mark.parametrize("pair", LOOK_ALIKES.split())
def test_look_alike_terms_are_told_apart(pair):
    for one, other in (pair.split("/"), pair.split("/")[::-1]):
        assert not check_paraphrase(f"Is {one} present?", f"Can you see {other}?")


MADE_UP = st.text("bdgkvz", min_size=5, max_size=7)


@given(MADE_UP, MADE_UP)
def test_an_unknown_word_has_to_stay(one, other):
    question = f"Is there a {one} cyst?"
    assert check_paraphrase(question, f"Can a {one} cyst be seen?")
    assert check_paraphrase(question, "Can a cyst be seen?").doubtful
    assert check_paraphrase("Can a cyst be seen?", question).doubtful
    assert check_paraphrase(question, f"Can a {other} cyst be seen?").ok == (one == other)


@pytest.mark.parametrize(
    "question",
    [
        "Situs inversus totalis?",
        "Is β-hCG positive?",
        "Peau d'orange?",
        "Café au lait macules?",
        "T2?",
        "Does serous cystadenoma show cystadenoma lymphomatosum warthins?",
    ],
)
def test_short_medical_english_is_english(question):
    assert foreign_language(question) is None


@pytest.mark.parametrize(
    ("question", "candidate"),
    [
        ("Is the heart enlarged?", "Any cardiomegaly?"),
        ("Are 3 ribs broken?", "State whether three ribs are fractured."),
        ("Is there a pnemothorax?", "Can you see a pneumothorax right now?"),
        ("Is the liver not healthy?", "Does the liver look abnormal?"),
        ("Is there subretinal haemorrhage?", "Can you see bleeding beneath the retina?"),
        ("Is the retina detached?", "Any retinal detachment?"),
        ("Is this basal cell carcinoma?", "Does this lesion look like a BCC?"),
        ("Is the psoas muscle atrophic?", "Is there atrophy of the psoas?"),
        ("Is there cellula rity?", "Can cellularity be seen?"),
        ("Does the tumor invade the nerve?", "Is the nerve invaded by the tumor?"),
        ("Is there fluid around the heart?", "Is a pericardial effusion present?"),
        ("Is the liver larger than the spleen?", "Is the spleen smaller than the liver?"),
        ("Is the polyp smaller than 5 mm?", "Does the polyp measure under 5mm?"),
        ("Is an intraocular lens in place?", "Can you see an IOL?"),
        ("Where is the fracture?", "Location of the fracture?"),
    ],
)
def test_synonyms_pass(question, candidate):
    assert check_paraphrase(question, candidate).ok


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


def test_no_phrase_of_the_lexicon_has_two_meanings():
    lines = (Path(seqa_datasets.guard.__file__).parent / "lexicon.txt").read_text(encoding="utf-8").splitlines()
    phrases = [phrase for line in lines if line[:1] not in "#[" for phrase in line.split(" = ")[1].split(", ")]
    assert [phrase for phrase, count in Counter(phrases).items() if count > 1 and phrase[0] not in "?~"] == []


PIECES = "is the a A by than compared 3 left or and not n't what : ? , AB N:C under liver é 肺"
TEXTS = st.lists(st.sampled_from(PIECES.split()), max_size=6).map(" ".join)


@given(TEXTS, TEXTS, TEXTS)
def test_any_text_gets_a_verdict_with_a_reason_for_a_rejection(question, candidate, answer):
    verdict = check_paraphrase(question, candidate, answer)
    assert verdict.ok != bool(verdict.reason)
    assert not check_paraphrase(question, question, answer)
