import threading
import time

import pytest

from seqa_core import SeqaError
from seqa_core.llm import Endpoint, Prompt, Session
from seqa_core.llm.failures import ServerError, explain
from tests.fake_llm import Failure

CROWDED = Failure(500, "Context size has been exceeded.")


def session_with(server):
    return Session(Endpoint("openai", "fake", server.url, concurrency=4, requests_per_minute=100_000))


def test_a_request_that_others_crowded_out_is_sent_again_with_none_beside_it(fake_llm):
    in_flight, crowded_out, lock = set(), set(), threading.Lock()

    def answer(asked):
        with lock:
            in_flight.add(asked.text)
            if len(in_flight) > 1:
                crowded_out.update(in_flight)
        time.sleep(0.05)
        with lock:
            in_flight.remove(asked.text)
            failed = asked.text in crowded_out
            crowded_out.discard(asked.text)
        return CROWDED if failed else asked.text

    session, replies = session_with(fake_llm(answer)), {}
    questions = [f"Is rib {number} intact?" for number in range(12)]
    session.each(lambda text: replies.update({text: session.ask(Prompt("", text)).text}), questions, "Asking")
    assert replies == {question: question for question in questions}
    assert session.counts["sent again alone"] > 0


def test_a_server_on_this_computer_is_not_held_to_a_rate(fake_llm):
    session = Session(Endpoint("openai", "fake", fake_llm(lambda asked: "yes").url))
    session.each(lambda number: session.ask(Prompt("", f"Is rib {number} intact?")), range(70), "Asking")
    assert session.counts["requests"] == 70 and session.endpoint.rate_limit is None
    assert Endpoint("openai", "fake", "http://localhost.example.org/v1").rate_limit == 60


def test_a_request_that_overflows_alone_too_is_too_long(fake_llm):
    server = fake_llm(lambda asked: CROWDED)
    assert session_with(server).ask(Prompt("", "Why?")).status == "too long" and len(server.asked) == 2


def test_a_session_still_answers_after_its_jobs(fake_llm):
    session = session_with(fake_llm(lambda asked: "yes"))
    session.each(lambda text: session.ask(Prompt("", text)), ["a", "b"], "Asking")
    assert session.ask(Prompt("", "c")).text == "yes"


@pytest.mark.parametrize("url", ["localhost:8080/v1", "127.0.0.1", "http://", "http://host:80a0/v1", "http://[::1/v1"])
def test_an_address_that_is_no_whole_url_is_refused_before_any_request(url):
    with pytest.raises(SeqaError, match="must be a whole URL"):
        Endpoint("openai", "fake", url)


def test_a_silent_server_is_named_without_its_password():
    message = explain(ServerError(None, "APIConnectionError"), Endpoint("openai", "fake", "http://me:secret@gpu:80/v1"))
    assert "gpu:80 gave no usable reply" in message and "secret" not in message


@pytest.mark.parametrize(
    ("wait", "seconds"), [("2", 2), ("0.5", 0.5), ("soon", 0), ("Sat, 01 Jan 2000 00:00:00 GMT", 0)]
)
def test_any_wait_that_a_server_states_is_read(wait, seconds):
    assert ServerError(429, "Slow down.", wait).requested_seconds == seconds
