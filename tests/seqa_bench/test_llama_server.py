"""Endpoints against a real llama.cpp server, which runs a tiny random model on the loopback address."""

import http.client
import json
import random
import shutil
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import NamedTuple

import pytest
from typer.testing import CliRunner

from seqa_bench.cli import app
from seqa_bench.evaluation.testing import evaluate_models
from seqa_bench.models import Options
from seqa_core import SeqaError
from seqa_core.llm import Endpoint, Prompt, Session
from seqa_datasets.paraphrase import Request, named_paraphraser
from tests import tiny_gguf

pytestmark = pytest.mark.skipif(not shutil.which("llama-server"), reason="llama.cpp's llama-server is not on PATH.")

CONTEXT_TOKENS = 2048
TIME_LIMIT_SECONDS = 60
NO_RATE_LIMIT = 100_000


class Exchange(NamedTuple):
    request: dict
    status: int
    reply: dict

    @property
    def user_message(self):
        return self.request["messages"][-1]["content"]

    @property
    def cached_tokens(self):
        return self.reply["usage"]["prompt_tokens_details"]["cached_tokens"]


class Recorder:
    """Passes requests on to the server unchanged, and keeps each with the server's reply."""

    def __init__(self, serve, port):
        self.port, self.exchanges = port, []
        recorder = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                exchange = recorder.send(json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.path)
                self.send_response(exchange.status)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(json.dumps(exchange.reply).encode())

        self.url = f"{serve(Handler)}/v1"

    def send(self, request, path="/v1/chat/completions"):
        exchange = Exchange(request, *call(self.port, "POST", path, json.dumps(request)))
        self.exchanges.append(exchange)
        return exchange


def call(port, method, path, body=None):
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=TIME_LIMIT_SECONDS)) as connection:
        connection.request(method, path, body)
        response = connection.getresponse()
        return response.status, json.load(response)


@contextmanager
def llama_server(folder, *flags):
    """Runs the server, and gives its port once it is ready."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        port = unused.getsockname()[1]
    command = ["llama-server", "--model", folder / "model.gguf", "--chat-template", "chatml", "--offline"]
    command += ["--host", "127.0.0.1", "--port", port, "--threads", 1, "--ctx-size", CONTEXT_TOKENS, *flags]
    log = folder / f"{port}.log"
    with log.open("w") as output, subprocess.Popen(list(map(str, command)), stdout=output, stderr=output) as process:
        try:
            deadline = time.monotonic() + TIME_LIMIT_SECONDS
            while not is_ready(port):
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.05)
            yield port
        finally:
            process.kill()


def is_ready(port):
    with suppress(ConnectionError):
        status, _ = call(port, "GET", "/health")
        return status == HTTPStatus.OK
    return False


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("llama")
    tiny_gguf.save_language_model(folder / "model.gguf")
    tiny_gguf.save_projector(folder / "projector.gguf")
    return folder


@pytest.fixture(scope="module")
def vision_port(folder):
    """This server remembers only the last prompt, so its cache depends on the order of the requests."""
    flags = ["--mmproj", folder / "projector.gguf", "--parallel", 1, "--cache-ram", 0]
    # Where a JSON schema allows no letter, the model closes its list. So it is soon done with a batch of questions.
    flags += ["--temp", 0, "--logit-bias", f"{tiny_gguf.TOKENS.index(']')}+1"]
    with llama_server(folder, *flags) as port:
        yield port


@pytest.fixture(scope="module")
def text_url(folder):
    """This server has no projector, and its four slots share one context, as they do by default."""
    with llama_server(folder) as port:
        yield f"http://127.0.0.1:{port}/v1"


@pytest.fixture
def server(serve, vision_port):
    return Recorder(serve, vision_port)


@pytest.fixture(autouse=True)
def no_key_and_no_stored_replies(monkeypatch, tmp_path):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setenv("SEQA_CACHE", str(tmp_path / "cache"))


def endpoint(url, concurrency=1):
    return Endpoint("openai", "tiny", url, concurrency, NO_RATE_LIMIT)


def test_the_command_limits_the_tokens_counts_cut_off_replies_and_asks_nothing_twice(server):
    command = ["eval", "openai:tiny", "--base-url", server.url, "--data=demo", "--groups=3", "--max-new-tokens=7"]
    command += [f"--requests-per-minute={NO_RATE_LIMIT}"]
    assert CliRunner().invoke(app, [*command, "--out=first"], catch_exceptions=False).exit_code == 0
    (model,) = json.loads(Path("first/scores.json").read_text())["models"]
    assert {exchange.reply["usage"]["completion_tokens"] for exchange in server.exchanges} == {7}
    assert set(model["statuses"]) == {"cut off"} and any("cut off" in sentence for sentence in model["verdict"])
    said = {exchange.reply["choices"][0]["message"]["content"] for exchange in server.exchanges}
    rows = [json.loads(line) for line in Path("first/openai-tiny/predictions.jsonl").read_text().splitlines()]
    assert {row["prediction"] for row in rows} <= said and model["statuses"]["cut off"] >= len(rows) > 3

    server.exchanges.clear()
    assert CliRunner().invoke(app, [*command, "--out=second"], catch_exceptions=False).exit_code == 0
    assert server.exchanges == []
    assert json.loads(Path("second/scores.json").read_text())["models"] == [model]


def test_each_image_adds_its_tokens_to_the_prompt(server, demo):
    first, second = demo.rows["image"].unique(maintain_order=True)[:2]
    session = Session(endpoint(server.url))
    for images in ({}, {"image": first}, {"image": first, "more_images": (second,)}):
        session.ask(Prompt("Answer.", "Is there a mass?", max_tokens=1, **images))
    none, one, two = (exchange.reply["usage"]["prompt_tokens"] for exchange in server.exchanges)
    assert one - none >= tiny_gguf.IMAGE_TOKENS and two - one >= tiny_gguf.IMAGE_TOKENS


def test_the_server_reads_each_image_once_because_of_the_order(server, demo):
    probes = ["reword", "shuffled", "blank"]
    evaluate_models([endpoint(server.url)], demo, probes=probes, groups=4, options=Options(max_new_tokens=1))
    in_order = list(server.exchanges)
    images = {exchange.user_message[0]["image_url"]["url"] for exchange in in_order}
    tokens_before_the_image = min(exchange.cached_tokens for exchange in in_order[1:])

    def image_reads(exchanges):
        return sum(exchange.cached_tokens < tokens_before_the_image + tiny_gguf.IMAGE_TOKENS for exchange in exchanges)

    assert image_reads(in_order[1:]) == len(images) - 1  # An earlier test may have left the first one cached.
    shuffled = random.Random(0).sample(in_order, len(in_order))
    assert image_reads([server.send(exchange.request) for exchange in shuffled]) > 4 * len(images)


def test_a_question_that_overflows_the_context_is_reported_and_not_retried(server, demo):
    options = Options(instruction="x" * CONTEXT_TOKENS)
    (model,) = evaluate_models([endpoint(server.url)], demo, probes=[], groups=3, options=options)["models"]
    assert model["statuses"] == {"too long": 3} and any("context" in sentence for sentence in model["verdict"])
    assert [exchange.reply["error"]["type"] for exchange in server.exchanges] == ["exceed_context_size_error"] * 3


def test_the_paraphraser_halves_a_batch_that_overflows_the_context(server):
    questions = [f"Is rib {number} {'quite ' * 60}intact?" for number in range(8)]
    writer = named_paraphraser("openai:tiny", base_url=server.url, requests_per_minute=NO_RATE_LIMIT)
    writer.rewrite([Request(question, 1) for question in questions])
    batches = {HTTPStatus.OK: [], HTTPStatus.BAD_REQUEST: []}
    for exchange in server.exchanges:
        batches[exchange.status].append([item["question"] for item in json.loads(exchange.user_message)])
    assert batches[HTTPStatus.BAD_REQUEST] == [questions, questions[:4], questions[4:]]
    assert batches[HTTPStatus.OK] == [questions[start : start + 2] for start in range(0, 8, 2)]
    assert writer.session.counts["too long"] == 3 and writer.session.counts["unreadable"] == 0


def test_requests_that_only_overflow_together_all_get_their_replies(text_url):
    session, together = Session(endpoint(text_url, concurrency=4)), threading.Barrier(4)
    session.ask(Prompt("Load the SDK first.", "", max_tokens=1))

    def ask(letter):
        together.wait(TIME_LIMIT_SECONDS)
        return session.ask(Prompt(letter, letter * (CONTEXT_TOKENS // 2), max_tokens=500))

    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(ask, "abcd"))
    assert [len(reply.text) for reply in replies] == [500] * 4
    assert session.counts["sent again alone"] > 0


def test_a_server_without_a_projector_is_named_as_the_cause_at_once(text_url, demo):
    session = Session(endpoint(text_url))
    with pytest.raises(SeqaError, match=r"takes no images.*--mmproj"):
        session.ask(Prompt("Answer.", "Is there a mass?", demo.rows["image"][0]))
    assert session.counts == {"requests": 1}


def test_a_server_that_wants_a_key_says_where_it_goes(folder, monkeypatch):
    prompt = Prompt("Answer.", "Is there a mass?", max_tokens=1)
    with llama_server(folder, "--api-key", "right-key") as port:
        locked = endpoint(f"http://127.0.0.1:{port}/v1")
        with pytest.raises(SeqaError, match="Set OPENAI_API_KEY"):
            Session(locked).ask(prompt)
        monkeypatch.setenv("OPENAI_API_KEY", "right-key")
        assert Session(locked).ask(prompt).text
