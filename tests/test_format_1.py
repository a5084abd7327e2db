"""What commit 808cf2b stored opens whole. It wrote the files in `format_1/`, from `demo` and a tiny random backbone."""

import shutil
from pathlib import Path

import polars as pl
import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModel

import seqa_datasets
from medbiasx_trainer import AnswerHeads
from seqa_bench.models import Options
from seqa_bench.predictions import predict
from seqa_bench.scoring import score_files
from seqa_core import SeqaError
from seqa_core.llm import Endpoint

STORED = Path(__file__).parent / "format_1"


@pytest.fixture(scope="module")
def corpus():
    return seqa_datasets.read(STORED / "dataset")


def test_a_dataset_folder_has_the_same_rows(corpus):
    written = pl.read_ndjson(STORED / "corrected.jsonl").drop("prediction", "format_version")
    assert corpus.split("test").drop("image").to_dicts() == written.to_dicts()


@pytest.mark.parametrize("name", ["corrected", "averaged"])
def test_a_model_gives_the_answers_that_it_gave_and_they_still_score(corpus, name):
    before = pl.read_ndjson(STORED / f"{name}.jsonl")
    shutil.copytree(STORED / name, "saved again")
    AutoModel.from_pretrained(STORED / name).save_pretrained("saved again")
    for folder in (STORED / name, "saved again"):
        assert predict(folder, corpus)["prediction"].equals(before["prediction"])
    accuracy = (before["prediction"] == before["answer"]).mean()
    assert score_files([STORED / f"{name}.jsonl"], corpus)[0].scores["accuracy"] == accuracy


def test_a_corrected_model_can_answer_by_its_joint_head_but_has_no_other(corpus):
    corrected, joint = (predict(STORED / "corrected", corpus, options=Options(prior=prior)) for prior in (None, "same"))
    assert "yes" in corrected["prediction"] and "yes" not in joint["prediction"]
    with pytest.raises(SeqaError, match="the swap head, which this model does not train"):
        predict(STORED / "corrected", corpus, options=Options(prior="balanced"))


def test_the_heads_of_a_users_own_network_load():
    stored, network = load_file(STORED / "heads.safetensors"), torch.nn.ModuleDict({"heads": AnswerHeads(4, 3)})
    features, scores = stored.pop("features"), stored.pop("scores")
    network.load_state_dict(stored)
    torch.testing.assert_close(network.eval()["heads"](features, features).scores, scores)


def test_a_reply_store_serves_an_endpoint_with_no_new_request(corpus, monkeypatch):
    shutil.copytree(STORED / "llm", "cache/llm")
    monkeypatch.setenv("SEQA_CACHE", str(Path("cache").resolve()))
    for variable in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):  # With no key, a request fails before it is sent.
        monkeypatch.delenv(variable, raising=False)
    rows = predict(Endpoint("openai", "fake"), corpus)
    assert rows["prediction"].to_list() == [question.split()[-1] for question in rows["question"]]
