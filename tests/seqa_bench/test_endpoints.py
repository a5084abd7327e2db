import json
from itertools import count, groupby
from pathlib import Path

import pytest

from seqa_bench.evaluation.testing import evaluate_models
from seqa_bench.models import Options
from seqa_bench.predictions import evaluate, predict
from seqa_core import SeqaError
from seqa_core.llm import Endpoint
from tests.fake_llm import Failure

PROVIDERS = ["gemini", "openai"]


def endpoint(server, provider="openai"):
    return Endpoint(provider, "fake", server.url, concurrency=1, requests_per_minute=10_000)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_reply_is_paid_for_once_and_a_blocked_one_is_asked_again(fake_llm, demo, provider):
    server = fake_llm(lambda asked: ("", "blocked") if "shape" in asked.text else " Yes. ")
    first = evaluate_models([endpoint(server, provider)], demo, probes=[], groups=16)["models"][0]
    blocked = first["statuses"]["blocked"]
    assert len(server.asked) == 16 and 0 < blocked < 16 and all(asked.image for asked in server.asked)
    assert any("blocked by the provider" in sentence for sentence in first["verdict"])
    server.answer = lambda asked: "round"
    assert evaluate(endpoint(server, provider), demo, groups=16)["missing"] == 0
    assert len(server.asked) == 16 + blocked


@pytest.mark.parametrize("provider", PROVIDERS)
def test_the_token_limit_reaches_the_server_and_cut_off_replies_are_counted(fake_llm, demo, provider):
    server = fake_llm(lambda asked: ("The scan", "cut off"))
    scores = evaluate_models([endpoint(server, provider)], demo, probes=[], groups=3, options=Options(max_new_tokens=7))
    body = json.loads(server.asked[0].body)
    assert (body["max_tokens"] if provider == "openai" else body["generationConfig"]["maxOutputTokens"]) == 7
    assert scores["models"][0]["statuses"] == {"cut off": 3}


def test_a_reasoning_model_is_asked_without_what_it_rejects(fake_llm, demo):
    def answer(asked):
        for name in ("temperature", "max_tokens"):
            if name in json.loads(asked.body):
                return Failure(400, f"Unsupported parameter: '{name}' is not supported with this model.")
        return "yes"

    server = fake_llm(answer)
    rows = predict(endpoint(server), demo, groups=5, options=Options(max_new_tokens=900))
    assert rows["prediction"].to_list() == ["yes"] * 5 and len(server.asked) == 5 + 2
    assert json.loads(server.asked[-1].body)["max_completion_tokens"] == 900


def test_repeat_runs_by_default_past_the_store_and_is_the_floor_for_rewording(fake_llm, demo):
    turns = count()
    server = fake_llm(lambda asked: f"guess {next(turns)}")
    (model,) = evaluate_models([endpoint(server)], demo, groups=4)["models"]
    assert model["probes"]["repeat"]["failure_rate"] == model["probes"]["reword"]["failure_rate"] == 1
    assert model["probes"]["reword"]["beyond_noise"] == 0
    paid = len(server.asked)
    assert evaluate_models([endpoint(server)], demo, groups=4)["models"] == [model] and len(server.asked) == paid


def test_requests_go_in_the_order_of_their_images(fake_llm, demo):
    server = fake_llm(lambda asked: "yes")
    evaluate_models([endpoint(server)], demo, probes=["reword", "shuffled", "blank"], groups=4)
    runs = [image for image, _ in groupby(asked.image for asked in server.asked)]
    assert len(runs) == len(set(runs)) > 4


def test_a_forbidden_model_is_not_a_wrong_key(fake_llm, demo):
    server = fake_llm(lambda asked: Failure(403, "This API key does not have access to model fake"))
    with pytest.raises(SeqaError, match=r"does not let you use fake .*access to model"):
        predict(endpoint(server), demo, groups=2)


@pytest.mark.parametrize(
    ("failure", "status"),
    [
        (Failure(400, "This model's maximum context length is 128 tokens."), "too long"),
        (Failure(400, "Your image is not allowed.", "content_policy_violation"), "blocked"),
    ],
)
def test_one_question_that_is_turned_down_is_reported_and_stops_nothing(fake_llm, demo, failure, status):
    server = fake_llm(lambda asked: failure if "shape" in asked.text else "yes")
    assert set(predict(endpoint(server), demo, groups=16)["status"]) == {"ok", status}


def test_testing_an_endpoint_loads_no_torch(fake_llm, python):
    server = fake_llm(lambda asked: "yes")
    command = ["eval", "openai:fake", "--base-url", server.url, "--data=demo", "--groups=2", "--out=out"]
    command.append("--format=markdown")  # A narrow terminal would wrap the name.
    result = python("-X", "importtime", "-m", "seqa_bench.cli", *command)
    assert " torch" not in result.stderr and "medbiasx_trainer" not in result.stderr
    assert "openai:fake †" in result.stdout and Path("out/openai-fake/predictions-repeat.jsonl").is_file()
