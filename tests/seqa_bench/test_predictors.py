import json
from pathlib import Path

import polars as pl
import pytest
import torch

import seqa_datasets
from seqa_bench.generation import Options
from seqa_bench.predictions import evaluate, predict, sample
from seqa_bench.predictors.chat import Chat
from seqa_bench.predictors.generative import Generative
from seqa_bench.predictors.loading import generative
from seqa_bench.training import Recipe, train
from seqa_core.images import open_image
from seqa_core.llm import Endpoint

SHORT = Options(max_new_tokens=4)


@pytest.fixture(scope="module")
def corpus(demo):
    return seqa_datasets.augment(demo, count=2)


@pytest.mark.parametrize("kind", ["blip", "chat"])
def test_each_image_is_encoded_once_and_the_answers_are_the_plain_ones(models, corpus, kind):
    rows, model = sample(corpus, "test", 8).split("test"), generative(models[kind], SHORT)
    with torch.no_grad():
        plain = [
            model.answer_plainly([open_image(path)], [q])[0] for path, q in rows.select("image", "question").rows()
        ]
    model.answer(rows.head(2), {})
    seen = []
    tower = model.model.vision_model if kind == "blip" else model.model.model.vision_tower
    tower.register_forward_hook(lambda module, args, output: seen.append(len(output[0])))
    assert model.answer(rows, {}) == plain and len(set(plain)) > 1
    assert seen == [1, 1]


def test_a_model_without_the_hooks_takes_the_plain_path(models, corpus, monkeypatch):
    rows = sample(corpus, "test", 4).split("test")
    expected = generative(models["chat"], SHORT).answer(rows, {})
    monkeypatch.setattr(Chat, "_continued", lambda *_: {"unknown": 1})
    model = generative(models["chat"], SHORT)
    assert model.answer(rows, {}) == expected and model.shares_prefix is False


@pytest.mark.parametrize("kind", ["blip", "chat"])
def test_only_the_answers_tokens_are_labels_and_control_tokens_stay_text(models, demo, kind):
    model, image = generative(models[kind], SHORT), open_image(demo.rows["image"][0])
    batch = model.training_batch([image] * 2, ["is there <image> [SEP]", "where"], ["yes", "left lesion"])
    labels = [model.tokenizer.decode(row[row >= 0]).removeprefix("[CLS] ") for row in batch["labels"]]
    assert labels == ["yes [SEP]", "left lesion [SEP]"]


@pytest.mark.parametrize("kind", ["blip", "chat"])
def test_lora_lowers_the_validation_loss_and_the_result_predicts(models, corpus, kind):
    train(corpus, Path("tuned"), Recipe(model=models[kind], settings={"max_steps": 25, "learning_rate": 0.01}))
    before, after = json.loads(Path("tuned/seqa.json").read_text())["card"]["results"].values()
    assert after < before
    tuned, base = (predict(name, corpus, groups=4, options=SHORT)["prediction"] for name in ("tuned", models[kind]))
    assert not tuned.equals(base)


def test_a_killed_job_goes_on_where_it_stopped(models, corpus, monkeypatch):
    expected = predict(models["blip"], corpus, groups=16, options=SHORT)["prediction"]
    answer, calls = Generative.answer, []

    def counted(self, rows, digests):
        calls.append(rows.height)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return answer(self, rows, digests)

    monkeypatch.setattr(Generative, "answer", counted)
    with pytest.raises(KeyboardInterrupt):
        predict(models["blip"], corpus, out=Path("p.jsonl"), groups=16, options=SHORT)
    with Path("p.jsonl.partial-0").open("a") as journal:
        journal.write('\n["cut sho')
    predict(models["blip"], corpus, out=Path("p.jsonl"), groups=16, options=SHORT)
    assert len(calls) == 5 and [path.name for path in Path().iterdir()] == ["p.jsonl"]
    assert pl.read_ndjson("p.jsonl")["prediction"].equals(expected)


def test_two_processes_give_the_same_file(models, two_processes, demo):
    two_processes("-m", "seqa_bench.cli", "predict", models["blip"], "demo", "--groups=12", "--out=two.jsonl")
    predict(models["blip"], demo, out=Path("one.jsonl"), groups=12)
    assert Path("two.jsonl").read_text() == Path("one.jsonl").read_text()


@pytest.mark.parametrize("provider", ["gemini", "openai"])
def test_an_endpoint_is_asked_once_and_a_block_is_a_missing_answer(fake_llm, demo, provider):
    server = fake_llm(lambda asked: ("", "blocked") if "shape" in asked.text else " Yes. ")
    scores = [evaluate(Endpoint(provider, "fake", server.url), demo, groups=8) for _ in range(2)]
    assert len(server.asked) == 8 and all(asked.image for asked in server.asked)
    assert scores[0] == scores[1] and scores[0]["missing"] == 2


def test_any_function_can_be_evaluated(demo):
    scores = evaluate(lambda images, questions: ["yes" if image.size == (96, 96) else "" for image in images], demo)
    assert (scores["accuracy_closed"], scores["accuracy_open"]) == (0.9, 0)
