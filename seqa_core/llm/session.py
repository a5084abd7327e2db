"""Many requests to one endpoint: bounded concurrency, a rate limit, and retries that honour the server's wait."""

import re
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import cached_property
from http import HTTPStatus
from typing import Any, TypeVar

import tenacity
from pyrate_limiter import Duration, Limiter, Rate
from urllib3.util import Retry

from seqa_core.errors import SeqaError
from seqa_core.extras import import_extra
from seqa_core.llm.endpoint import Endpoint, Prompt, Reply, ServerError
from seqa_core.notes import progress

T = TypeVar("T")
ATTEMPTS = 7
LONGEST_WAIT_SECONDS = 300
MAX_CAUSE_CHARACTERS = 300
_OVERFLOW = re.compile(r"(?i)context[ _](?:length|size|window)|maximum model length|token count.{0,40}exceeds")
"""How OpenAI, llama.cpp, vLLM and Gemini say that a prompt does not fit."""


class Session:
    """`counts` has the number of requests, of retries, and of replies with each status other than `ok`."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.counts: Counter[str] = Counter()
        self._lock, self._stopped = threading.Lock(), threading.Event()
        self._limiter = Limiter(Rate(endpoint.requests_per_minute, Duration.MINUTE))

    @cached_property
    def _client(self) -> Any:
        return import_extra(f"seqa_core.llm.{self.endpoint.provider}", self.endpoint.provider).Client(self.endpoint)

    def count(self, event: str) -> None:
        with self._lock:
            self.counts[event] += 1

    def each(self, work: Callable[[T], object], jobs: Sequence[T], label: str) -> None:
        """Do jobs that call `ask`. The first goes alone, so a wrong key costs one request; any failure stops all."""
        self._stopped.clear()

        def attempt(job: T) -> None:
            try:
                work(job)
            except CancelledError:
                pass
            except BaseException:
                self._stopped.set()
                raise

        for job in jobs[:1]:
            work(job)
        with ThreadPoolExecutor(self.endpoint.concurrency) as pool:
            try:
                list(progress(pool.map(attempt, jobs[1:]), label, len(jobs[1:])))
            finally:
                self._stopped.set()

    def ask(self, prompt: Prompt) -> Reply:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_is_temporary),
            wait=_pause,
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            sleep=tenacity.sleep_using_event(self._stopped),
            before_sleep=lambda _: self.count("retried"),
            reraise=True,
        )
        try:
            reply = retrying(self._ask_once, prompt)
        except ServerError as error:
            if not _is_overflow(error):
                raise SeqaError(self._explained(error)) from None
            reply = Reply("", "too long")
        if reply.status != "ok":
            self.count(reply.status)
        return reply

    def _explained(self, error: ServerError) -> str:
        cause = " ".join(str(error).replace(self.endpoint.key(), "[key]").split())[:MAX_CAUSE_CHARACTERS]
        is_about_the_key = re.search(r"(?i)api[ _]key", cause) and "model" not in cause.lower()
        if error.status == HTTPStatus.UNAUTHORIZED or is_about_the_key:
            # The cause is left out: servers echo parts of a wrong key.
            return f"{self.endpoint.provider} refused the key (HTTP {error.status}). Check it."
        if error.status == HTTPStatus.FORBIDDEN:
            return f"{self.endpoint.provider} does not let you use {self.endpoint.name} (HTTP 403: {cause})."
        return (
            f"{self.endpoint.name} failed ({error.status or 'no reply'}: {cause}). "
            "The replies so far are stored: run the command again to go on."
        )

    def _ask_once(self, prompt: Prompt) -> Reply:
        while not self._stopped.is_set():
            if self._limiter.try_acquire(blocking=False):
                self.count("requests")
                return self._client.ask(prompt)
            self._stopped.wait(0.2)
        raise CancelledError


def _is_overflow(error: ServerError) -> bool:
    return error.status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE or bool(_OVERFLOW.search(str(error)))


def _is_temporary(error: BaseException) -> bool:
    if not isinstance(error, ServerError) or _is_overflow(error):
        return False
    temporary = error.status is None or error.status in (408, 409, 429) or error.status >= 500
    return temporary and _requested_seconds(error) <= LONGEST_WAIT_SECONDS


def _pause(state: tenacity.RetryCallState) -> float:
    error: Any = state.outcome and state.outcome.exception()
    return _requested_seconds(error) or tenacity.wait_exponential_jitter(0.5, 30, jitter=0.25)(state)


def _requested_seconds(error: ServerError) -> float:
    """The wait is a number of seconds or an HTTP date."""
    if not error.wait:
        return 0
    return float(error.wait) if error.wait.replace(".", "", 1).isdigit() else Retry().parse_retry_after(error.wait)
