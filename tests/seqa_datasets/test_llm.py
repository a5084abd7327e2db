import io
import itertools
import json
import sqlite3
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
from PIL import Image

import seqa_datasets
from seqa_core import SeqaError
from seqa_datasets.augmentation import estimate
from seqa_datasets.paraphrase import Request, named_paraphraser
from tests.fake_llm import KEY, Failure

providers = pytest.mark.parametrize("provider", ["gemini", "openai"])
OPENERS = [
    " ".join(words) for words in itertools.product(("Now", "Today", "Again", "Briefly", "Honestly", "Then"), repeat=3)
]


def reword(asked, first=()):
    def rewrites(item):
        fresh = (f"{opener}, {item['question']}" for opener in OPENERS[len(item.get("earlier", ())) :])
        return [*first, *itertools.islice(fresh, item["count"])]

    return json.dumps({"items": [{"id": item["id"], "rewrites": rewrites(item)} for item in json.loads(asked.text)]})


def paraphraser(provider, server, **options):
    return named_paraphraser(f"{provider}:fake", base_url=server.url, **{"requests_per_minute": 100_000} | options)


def questions(asked):
    return [item["question"] for item in json.loads(asked.text)]


@providers
def test_only_questions_are_sent_and_only_once(provider, fake_llm, slake_files, tmp_path):
    server, corpus = fake_llm(reword), seqa_datasets.read("slake", slake_files)
    assert estimate(corpus, paraphraser(provider, server))["requests"] == 1 and not server.asked
    first, second = (seqa_datasets.augment(corpus, paraphraser(provider, server)) for _ in range(2))
    assert first.fingerprint == second.fingerprint
    assert Counter(first.rows["origin"]) == {"original": 6, "fake": 60}
    (asked,) = server.asked
    assert json.loads(asked.text) == [
        {"id": 0, "question": "Is the liver normal?", "count": 24},
        {"id": 1, "question": "Where is the mass?", "count": 24},
    ]
    assert asked.image is None and "xmlab" not in asked.body and "additionalProperties" in asked.body
    assert estimate(corpus, paraphraser(provider, server))["requests"] == 0
    assert estimate(corpus, paraphraser(provider, server, prompt="Be brief."))["requests"] == 1
    assert not any(KEY.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


@providers
def test_an_image_goes_as_pixels_alone(provider, fake_llm, slake_files):
    exif = Image.Exif()
    exif[0x010E] = "patient 4711"
    Image.new("L", (9, 7)).save(
        slake_files / "imgs/xmlab0/source.jpg", exif=exif, comment="patient 4711", icc_profile=b"4711"
    )
    server = fake_llm(reword)
    seqa_datasets.augment(seqa_datasets.read("slake", slake_files), paraphraser(provider, server, send_images=True))
    (asked,) = server.asked
    image = Image.open(io.BytesIO(asked.image))
    assert (image.size, image.info) == ((9, 7), {})
    assert [item["answer"] for item in json.loads(asked.text)] == ["Yes", "None"]


def test_rejected_rewrites_are_asked_for_again_and_the_rules_fill_the_rest(fake_llm):
    def answer(asked):
        (item,) = json.loads(asked.text)
        rewrites = ["Is the right lung normal?", f"{OPENERS[len(item.get('earlier', ()))]}, is the left lung normal?"]
        return json.dumps({"items": [{"id": 0, "rewrites": rewrites}]})

    demo, server = seqa_datasets.read("demo"), fake_llm(answer)
    rows = demo.rows.head(1).with_columns(
        question=demo.rows["question"].head(1).str.replace(".*", "Is the left lung normal?")
    )
    corpus = seqa_datasets.augment(seqa_datasets.Corpus(demo.about, rows), paraphraser("openai", server))
    assert Counter(corpus.rows["origin"]) == {"original": 1, "fake": 3, "rules": 7}
    assert "Is the right lung normal?" in json.loads(server.asked[1].text)[0]["earlier"]
    assert corpus.rejections[0].reason.startswith("side")


def asking(question):
    demo = seqa_datasets.read("demo")
    return seqa_datasets.Corpus(demo.about, demo.rows.head(1).with_columns(question=pl.lit(question)))


@providers
def test_doubtful_rewrites_are_confirmed_together_and_once(provider, fake_llm):
    synonym, sibling = "Any vestibular schwannoma on the left?", "Any meningioma on the left?"
    offers = [sibling, "Any acoustic neuroma on the right?", synonym, "Any acoustic neuroma on the left?"]

    def answer(asked):
        items = json.loads(asked.text)
        if "rewrite" in items[0]:
            return json.dumps({"items": [{"id": item["id"], "same": item["rewrite"] != sibling} for item in items]})
        return json.dumps({"items": [{"id": 0, "rewrites": offers}]})

    server = fake_llm(answer)
    for _ in range(2):
        corpus = seqa_datasets.augment(asking("Is there a left acoustic neuroma?"), paraphraser(provider, server), 2)
        assert corpus.rows["question"][1:].to_list() == offers[2:]
        assert [rejection.rewrite for rejection in corpus.rejections] == offers[:2]
    _, confirming = server.asked
    assert [item["rewrite"] for item in json.loads(confirming.text)] == [sibling, synonym]


@pytest.mark.parametrize("reply", ["Yes!", '{"items": []}', '{"items": [{"id": 0, "same": "false"}]}', ("", "blocked")])
def test_only_a_plain_yes_confirms(fake_llm, reply):
    writer = paraphraser("openai", fake_llm(lambda asked: reply))
    assert writer.confirm([("a?", "b?"), ("a?", "c?")]) == [False, False]


def test_a_store_of_format_1_still_serves_its_requests(fake_llm):
    writer = named_paraphraser("openai:stored", base_url="http://127.0.0.1:9")
    writer.session.ask = lambda prompt: pytest.fail("A stored reply was asked for again.")
    with closing(sqlite3.connect(writer.store.path)) as database, database:
        database.execute("INSERT INTO replies VALUES (?, ?)", ("da7d75e1bed4509b6c35005334c4da35", b'["Any mass?"]'))
    assert seqa_datasets.augment(asking("Is there a mass?"), writer, 1).rows["question"][1] == "Any mass?"


@providers
@pytest.mark.parametrize(
    ("bad", "event"),
    [
        (("", "blocked"), "blocked"),
        (('{"items": [', "cut off"), "cut off"),
        ("Sure!", "unreadable"),
        ('{"items": [{"id": 9, "rewrites": ["a"]}]}', "unreadable"),
        ('{"items": [{"id": 0, "rewrites": "text"}]}', "unreadable"),
    ],
)
def test_one_failing_question_does_not_cost_the_others(provider, fake_llm, bad, event):
    server = fake_llm(lambda asked: bad if "b?" in questions(asked) else reword(asked))
    writer, requests = paraphraser(provider, server), [Request(f"{name}?", 5) for name in "abcd"]
    assert [len(pool) for pool in writer.rewrite(requests)] == [6, 0, 6, 6]
    assert writer.session.counts == {"requests": 5, event: 3}
    writer.rewrite(requests)
    assert len(server.asked) == 5


@providers
def test_a_question_that_was_too_long_is_asked_again_once_the_server_has_room(provider, fake_llm):
    too_long = Failure(400, "This model's maximum context length is 8192 tokens.")
    server = fake_llm(lambda asked: too_long if "b?" in questions(asked) else reword(asked))
    writer, requests = paraphraser(provider, server), [Request(f"{name}?", 5) for name in "abcd"]
    assert [len(pool) for pool in writer.rewrite(requests)] == [6, 0, 6, 6]
    server.answer = reword
    assert [len(pool) for pool in writer.rewrite(requests)] == [6, 6, 6, 6]
    assert questions(server.asked[-1]) == ["b?"]


@providers
def test_the_servers_wait_is_honoured(provider, fake_llm):
    times = []
    server = fake_llm(lambda asked: times.append(time.monotonic()) or (429 if len(times) == 1 else reword(asked)))
    server.wait = 1.2
    paraphraser(provider, server).rewrite([Request("a?", 1)])
    assert times[1] - times[0] >= 1.2


@providers
def test_a_wrong_key_stops_at_once_and_is_not_shown(provider, fake_llm, monkeypatch):
    server = fake_llm(reword)
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", "wrong-key")
    with pytest.raises(SeqaError, match="refused the key") as caught:
        paraphraser(provider, server).rewrite([Request(f"q{n}?", 100) for n in range(20)])
    assert len(server.asked) == 1 and "wrong-key" not in str(caught.value)


def test_concurrency_is_bounded(fake_llm):
    room, crowded = threading.Semaphore(2), []

    def answer(asked):
        crowded.append(not room.acquire(blocking=False))
        time.sleep(0.05)
        room.release()
        return reword(asked)

    paraphraser("openai", fake_llm(answer), concurrency=2).rewrite([Request(f"q{n}?", 100) for n in range(16)])
    assert crowded == [False] * 8


def test_the_rate_limit_holds_requests_back(fake_llm):
    def answer(asked):
        if len(server.asked) < 3:
            return reword(asked)
        time.sleep(1)
        return 404

    server = fake_llm(answer)
    with pytest.raises(SeqaError, match="404"):
        paraphraser("openai", server, requests_per_minute=3).rewrite([Request(f"q{n}?", 100) for n in range(20)])
    assert len(server.asked) == 3


@providers
def test_a_killed_job_repeats_only_the_requests_in_flight(provider, fake_llm, seqa):
    Image.new("L", (8, 8)).save("a.png")
    Path("own.csv").write_text(
        "image,question,answer,split\n" + "".join(f"a.png,Is rib {n} intact?,yes,train\n" for n in range(200))
    )
    faults, answered, numbers = {2: 429, 3: 500, 4: "{not json"}, Counter(), itertools.count(1)

    def answer(asked):
        number = next(numbers)
        if number == 11:
            job.kill()
        if number in faults:
            return faults[number]
        with server.lock:
            answered.update(questions(asked))
        return reword(asked)

    server = fake_llm(answer)
    command = ["augment", "own.csv", "--out", "ld", "--paraphraser", f"{provider}:fake", "--base-url", server.url]
    job = subprocess.Popen([sys.executable, "-m", "seqa_bench.cli", *command, "--concurrency=2"])
    assert job.wait(120) == -9
    seqa(*command)
    assert Counter(seqa_datasets.read("ld").rows["origin"]) == {"original": 200, "fake": 2000}
    assert 0 < answered.total() - 200 <= 2 * 17  # Two requests of 17 questions.


@pytest.mark.parametrize(("provider", "send_images", "saving"), [("gemini", False, 50), ("openai", True, 10)])
def test_slake_needs_far_fewer_requests_than_rows(real_data, fake_llm, provider, send_images, saving):
    server = fake_llm(reword)
    corpus = seqa_datasets.read("slake", real_data / "slake")
    rows = seqa_datasets.augment(corpus, paraphraser(provider, server, send_images=send_images)).rows
    print(len(server.asked), "requests")
    assert rows.filter(origin="fake").height == 70330 and len(server.asked) * saving <= 7033
