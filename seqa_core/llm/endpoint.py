"""What is asked of an LLM, what comes back, and where it runs."""

import io
import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

from seqa_core.errors import SeqaError, choose
from seqa_core.images import open_image

MAX_IMAGE_SIDE = 1024
TIMEOUT_SECONDS = 600
REMOTE_REQUESTS_PER_MINUTE = 60
THIS_COMPUTER = ("localhost", "127.0.0.1", "0.0.0.0", "::1")
CACHED_IMAGES = 32
"""Requests go in the order of their images, so a few encoded images serve all those in flight."""
FAST_PNG_COMPRESSION = 3
PLACEHOLDER_KEY = "no-key-needed"
"""The SDKs insist on a key, even for a server that asks for none."""


class Provider(NamedTuple):
    """The environment variables that hold a provider's key and server, and its model when none is named."""

    key_variables: tuple[str, ...]
    url_variable: str
    default_model: str | None


PROVIDERS = {
    "gemini": Provider(("GEMINI_API_KEY", "GOOGLE_API_KEY"), "GOOGLE_GEMINI_BASE_URL", "gemini-4-hydrogen"),
    "openai": Provider(("OPENAI_API_KEY",), "OPENAI_BASE_URL", None),
}


@dataclass(frozen=True)
class Endpoint:
    """A model at a provider. The key is read from the environment when needed, and is never part of this.

    Args:
        provider: `gemini`, or `openai` for OpenAI and for compatible servers such as vLLM and llama.cpp.
        model: The model's name at the server. Gemini has a default.
        base_url: A server other than the provider's own. By default `OPENAI_BASE_URL` or `GOOGLE_GEMINI_BASE_URL`.
        concurrency: The most requests in flight at once.
        requests_per_minute: The most requests in any minute, retries included. By default there is no limit for a
            server on this computer, and 60 for any other.

    >>> Endpoint("openai", "medgemma", "http://localhost:8000/v1").host
    'localhost:8000'
    """

    provider: str
    model: str | None = None
    base_url: str | None = None
    concurrency: int = 4
    requests_per_minute: int | None = None

    def __post_init__(self) -> None:
        choose("provider", self.provider, PROVIDERS)
        if not self.name:
            raise SeqaError(f"Name the model to use, as in {self.provider}:MODEL.")
        if self.concurrency < 1 or (self.requests_per_minute is not None and self.requests_per_minute < 1):
            raise SeqaError("The concurrency and the requests per minute must be at least 1.")
        if self.url and not _is_web_address(self.url):
            # The address is not shown, since it may hold a password.
            raise SeqaError("The server's address must be a whole URL, such as http://localhost:8000/v1.")

    @staticmethod
    def is_name(name: str) -> bool:
        """Whether a model's name has the form `PROVIDER` or `PROVIDER:MODEL`.

        >>> Endpoint.is_name("openai:medgemma"), Endpoint.is_name("openai/clip-vit-base-patch32")
        (True, False)
        """
        provider, _, _ = name.partition(":")
        return provider in PROVIDERS

    @classmethod
    def named(cls, name: str, **fields: Any) -> "Endpoint":
        """The endpoint that a name on the command line stands for.

        Args:
            name: `PROVIDER` or `PROVIDER:MODEL`. The model's name may hold further colons.
            fields: Any of `base_url`, `concurrency` and `requests_per_minute`.

        >>> Endpoint.named("openai:gemma3:4b", concurrency=8).model
        'gemma3:4b'
        """
        provider, _, model = name.partition(":")
        return cls(provider, model or None, **fields)

    @property
    def name(self) -> str:
        """The model that is asked: the one given, or else the provider's default."""
        return self.model or PROVIDERS[self.provider].default_model or ""

    @property
    def url(self) -> str | None:
        """The server's address, or `None` for the provider's own."""
        return self.base_url or os.environ.get(PROVIDERS[self.provider].url_variable) or None

    @property
    def host(self) -> str:
        """The server's host and port, without any user name and password. It is empty for the provider's own."""
        _credentials, _, host = urlsplit(self.url or "").netloc.rpartition("@")
        return host

    @property
    def rate_limit(self) -> int | None:
        """The most requests in any minute, or `None` if there is no limit.

        >>> Endpoint("gemini").rate_limit, Endpoint("openai", "medgemma", "http://localhost:8000/v1").rate_limit
        (60, None)
        """
        if self.requests_per_minute is not None:
            return self.requests_per_minute
        if urlsplit(self.url or "").hostname in THIS_COMPUTER:
            return None
        return REMOTE_REQUESTS_PER_MINUTE

    @property
    def identity(self) -> tuple[str, ...]:
        """What shapes a reply, with no credentials in it. Stored replies are keyed by this."""
        path = urlsplit(self.url or "").path.rstrip("/")
        return self.provider, self.name, self.host, path

    @property
    def key_variable(self) -> str:
        """The environment variable in which users are told to put their key."""
        return PROVIDERS[self.provider].key_variables[0]

    def key(self) -> str:
        """The key from the environment. Without one, a server of the user's own gets a placeholder."""
        for variable in PROVIDERS[self.provider].key_variables:
            if key := os.environ.get(variable, "").strip():
                return key
        if not self.url:
            raise SeqaError(f"Set {self.key_variable} to your key, or give --base-url for a server of your own.")
        return PLACEHOLDER_KEY


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:  # The port is no number, or a bracket is left open.
        return False


@dataclass(frozen=True)
class Prompt:
    """One request to an LLM.

    Args:
        instructions: What the LLM is told to do. They are ours or the user's own, and go as the system message.
        text: The data that it works on, such as a question.
        image: The path of an image, which goes before the text.
        schema: A JSON schema that the reply must follow.
        temperature: `None` leaves it to the server.
        max_tokens: The longest reply. `None` leaves it to the server.
        more_images: The paths of further images, in order.

    >>> Prompt("Answer briefly.", "What is a nodule?", max_tokens=20).image_pngs()
    []
    """

    instructions: str
    text: str
    image: str | None = None
    schema: dict[str, Any] | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    more_images: tuple[str, ...] = ()

    def image_pngs(self) -> list[bytes]:
        """Each image as it is sent: a PNG of its pixels alone, at most `MAX_IMAGE_SIDE` a side."""
        paths = [Path(path) for path in (self.image, *self.more_images) if path]
        return [_png(path, path.stat().st_mtime_ns) for path in paths]


@lru_cache(maxsize=CACHED_IMAGES)
def _png(path: Path, modified: int) -> bytes:
    """No EXIF, comment or profile that could name a patient is kept. `modified` keeps a changed file from the cache."""
    image = open_image(path)
    image.thumbnail((MAX_IMAGE_SIDE, MAX_IMAGE_SIDE))
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=FAST_PNG_COMPRESSION)
    return buffer.getvalue()


class Reply(NamedTuple):
    """What a model answered.

    Args:
        text: Its words. They are empty unless the status is `ok` or `cut off`.
        status: `refused` if the model declined, `blocked` if the provider's filter did, `cut off` if the reply
            reached the token limit, and `too long` if the prompt overflowed the context.

    >>> Reply("Yes")
    Reply(text='Yes', status='ok')
    """

    text: str
    status: Literal["ok", "refused", "blocked", "cut off", "too long"] = "ok"
