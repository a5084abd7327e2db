"""What a server's failure means: whether asking again can help, when to ask, and what to tell the user."""

import re
from http import HTTPStatus

from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from seqa_core.llm.endpoint import PLACEHOLDER_KEY, Endpoint

LONGEST_WAIT_SECONDS = 300
MAX_CAUSE_CHARACTERS = 300
BUSY_STATUSES = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.CONFLICT, HTTPStatus.TOO_MANY_REQUESTS)
OVERFLOW = re.compile(r"(?i)context[ _](?:length|size|window)|maximum model length|token count.{0,40}exceeds")
"""How OpenAI, llama.cpp, vLLM and Gemini say that a prompt does not fit."""
NO_IMAGES = "image input is not supported"
"""What llama.cpp says when it was started without a vision projector. It gives this the status 500."""
SECONDS = re.compile(r"\d+(?:\.\d+)?")


class ServerError(Exception):
    """A request that failed.

    Args:
        status: The HTTP status, or `None` if no reply came.
        message: The server's words.
        wait: The pause that the server asked for, in seconds or as an HTTP date.

    >>> error = ServerError(429, "Slow down.", wait="1.5")
    >>> error.is_temporary, error.requested_seconds
    (True, 1.5)
    """

    def __init__(self, status: int | None, message: str, wait: str | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.message = message
        self.wait = wait

    @property
    def is_overflow(self) -> bool:
        """Whether the request did not fit the model's context."""
        return self.status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE or bool(OVERFLOW.search(self.message))

    @property
    def may_fit_alone(self) -> bool:
        """Whether other requests may have caused an overflow.

        By default llama.cpp shares one context among the requests in flight. When they fill it together, it fails
        them all as its own fault. A prompt that is too long by itself is the client's fault, with the status 400.
        """
        return self.is_overflow and self._is_servers_fault

    @property
    def is_temporary(self) -> bool:
        """Whether the same request may succeed after a pause that is worth waiting for."""
        if self.is_overflow or NO_IMAGES in self.message or self.requested_seconds > LONGEST_WAIT_SECONDS:
            return False
        return self.status is None or self.status in BUSY_STATUSES or self._is_servers_fault

    @property
    def requested_seconds(self) -> float:
        """The pause that the server asked for, or 0 if it named none that can be read."""
        if not self.wait:
            return 0
        if SECONDS.fullmatch(self.wait):
            return float(self.wait)
        try:
            return Retry().parse_retry_after(self.wait)
        except InvalidHeader:
            return 0

    @property
    def _is_servers_fault(self) -> bool:
        return self.status is not None and self.status >= HTTPStatus.INTERNAL_SERVER_ERROR


def explain(error: ServerError, endpoint: Endpoint) -> str:
    """The message for a failure that stops the job. It never holds the key.

    >>> explain(ServerError(403, "No access."), Endpoint("openai", "large", "http://localhost:8000/v1"))
    'localhost:8000 does not let you use large (HTTP 403: No access.).'
    """
    server = endpoint.host or endpoint.provider
    cause = " ".join(error.message.replace(endpoint.key(), "[key]").split())[:MAX_CAUSE_CHARACTERS]
    go_on = "The replies so far are stored: run the command again to go on."
    is_about_the_key = re.search(r"(?i)api[ _]key", cause) and "model" not in cause.lower()
    if error.status == HTTPStatus.UNAUTHORIZED or is_about_the_key:
        if endpoint.key() == PLACEHOLDER_KEY:
            return f"{server} asks for a key (HTTP {error.status}). Set {endpoint.key_variable}."
        # The cause is left out, since servers echo parts of a wrong key.
        return f"{server} refused the key (HTTP {error.status}). Check it."
    if error.status == HTTPStatus.FORBIDDEN:
        return f"{server} does not let you use {endpoint.name} (HTTP 403: {cause})."
    if NO_IMAGES in error.message:
        return f"The model at {server} takes no images. Start llama-server with its vision projector, as --mmproj."
    if error.status == HTTPStatus.NOT_FOUND:
        return f"{server} did not find {endpoint.name} (HTTP 404: {cause}). Check the model's name and the URL's path."
    if error.status is None:
        return f"{server} gave no usable reply ({cause}). Check its address, and that it is running. {go_on}"
    return f"{endpoint.name} failed (HTTP {error.status}: {cause}). {go_on}"
