"""Many requests to one endpoint: bounded concurrency, a rate limit, and retries that honour the server's wait."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from typing import Any, TypeVar

import tenacity
from pyrate_limiter import Duration, Limiter, Rate

from seqa_core.errors import SeqaError
from seqa_core.extras import import_extra
from seqa_core.llm.endpoint import Endpoint, Prompt, Reply
from seqa_core.llm.failures import ServerError, explain
from seqa_core.notes import log, progress

Job = TypeVar("Job")
ATTEMPTS = 7
BACKOFF = tenacity.wait_exponential_jitter(0.5, max=30, jitter=0.25)
"""The seconds between attempts, unless the server names its own wait. They start at a half, and double."""
RATE_LIMIT_POLL_SECONDS = 0.2


class Session:
    """Asks one endpoint, from any number of threads.

    Args:
        endpoint: The model, its server and its limits. Nothing is sent, and no key is read, before the first `ask`.

    Attributes:
        counts: The number of requests, of retries, and of replies with each status other than `ok`.

    Example:
        session = Session(Endpoint("openai", "medgemma", "http://localhost:8000/v1"))
        reply = session.ask(Prompt("Answer briefly.", "Is there a mass?", "scan.png"))
    """

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.counts: Counter[str] = Counter()
        self._counts_lock = threading.Lock()
        self._stopped = threading.Event()
        self._limiter = Limiter(Rate(endpoint.rate_limit, Duration.MINUTE)) if endpoint.rate_limit else None
        self._free_slots = threading.Semaphore(endpoint.concurrency)
        self._slots_lock = threading.Lock()

    def ask(self, prompt: Prompt) -> Reply:
        """Send a prompt, and send it again while the failure is a temporary one.

        Returns:
            The reply. What concerns this prompt alone, such as a block or an overflow, is in its status.

        Raises:
            SeqaError: For a failure that other prompts would meet too, such as a wrong key.
        """
        try:
            reply = self._ask_beside_others_or_alone(prompt)
        except ServerError as error:
            if not error.is_overflow:
                raise SeqaError(explain(error, self.endpoint)) from None
            reply = Reply("", "too long")
        if reply.status != "ok":
            self.count(reply.status)
        return reply

    def each(self, work: Callable[[Job], object], jobs: Sequence[Job], label: str) -> None:
        """Do many jobs at once, starting them in order. The first failure stops them all, and is raised.

        Args:
            work: Does one job: it calls `ask`, and keeps the reply.
            jobs: The first is done alone, so that a wrong key costs one request.
            label: The words beside the progress bar.
        """
        if not jobs:
            return
        first, *rest = jobs

        def work_or_stop_all(job: Job) -> None:
            try:
                work(job)
            except CancelledError:
                pass  # Another job failed, and its error is the one to raise.
            except BaseException:
                self._stopped.set()
                raise

        self._stopped.clear()
        work(first)
        with ThreadPoolExecutor(self.endpoint.concurrency) as pool:
            try:
                list(progress(pool.map(work_or_stop_all, rest), label, len(rest)))
            except BaseException:  # After Ctrl-C too, the jobs that wait must not be sent.
                self._stopped.set()
                raise

    def count(self, event: str) -> int:
        """Add one to an event in `counts`, and return how often it has now happened."""
        with self._counts_lock:
            self.counts[event] += 1
            return self.counts[event]

    @cached_property
    def _client(self) -> Any:
        provider = self.endpoint.provider
        return import_extra(f"seqa_core.llm.{provider}", extra=provider).Client(self.endpoint)

    def _ask_beside_others_or_alone(self, prompt: Prompt) -> Reply:
        try:
            return self._ask_with_retries(prompt, slots=1)
        except ServerError as error:
            if not error.may_fit_alone:
                raise
        if self.count("sent again alone") == 1:
            log.info(
                "The requests in flight overflowed the server's context together, so each is sent again alone. "
                "It is faster to give the server more context, or to lower --concurrency."
            )
        return self._ask_with_retries(prompt, slots=self.endpoint.concurrency)

    def _ask_with_retries(self, prompt: Prompt, slots: int) -> Reply:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(lambda error: isinstance(error, ServerError) and error.is_temporary),
            wait=_seconds_to_wait,
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            sleep=tenacity.sleep_using_event(self._stopped),
            before_sleep=self._count_retry,
            reraise=True,
        )
        return retrying(self._ask_once, prompt, slots)

    def _count_retry(self, state: tenacity.RetryCallState) -> None:
        """The first retry is announced, or a mistyped address would look like half a minute's hang."""
        if self.count("retried") == 1:
            status = _last_error(state).status
            cause = "no reply" if status is None else f"HTTP {status}"
            log.info(f"A request to {self.endpoint.name} failed ({cause}). Each is tried up to {ATTEMPTS} times.")

    def _ask_once(self, prompt: Prompt, slots: int) -> Reply:
        with self._holding(slots):
            self._wait_for_rate_limit()
            self.count("requests")
            return self._client.ask(prompt)

    @contextmanager
    def _holding(self, slots: int) -> Iterator[None]:
        """A request in flight holds one slot. One that holds them all has the server to itself."""
        with self._slots_lock:  # Two requests that each took half of the slots would wait for ever.
            for _ in range(slots):
                self._free_slots.acquire()
        try:
            yield
        finally:
            self._free_slots.release(slots)

    def _wait_for_rate_limit(self) -> None:
        while not self._stopped.is_set():
            if self._limiter is None or self._limiter.try_acquire(blocking=False):
                return
            self._stopped.wait(RATE_LIMIT_POLL_SECONDS)
        raise CancelledError


def _seconds_to_wait(state: tenacity.RetryCallState) -> float:
    return _last_error(state).requested_seconds or BACKOFF(state)


def _last_error(state: tenacity.RetryCallState) -> ServerError:
    assert state.outcome is not None
    error = state.outcome.exception()
    assert isinstance(error, ServerError)
    return error
