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


class Provider(NamedTuple):
    key_variables: tuple[str, ...]
    url_variable: str
    default_model: str | None


PROVIDERS = {
    "gemini": Provider(("GEMINI_API_KEY", "GOOGLE_API_KEY"), "GOOGLE_GEMINI_BASE_URL", "gemini-4-hydrogen"),
    "openai": Provider(("OPENAI_API_KEY",), "OPENAI_BASE_URL", None),
}


@dataclass(frozen=True)
class Endpoint:
    """A model at a provider. The key is read from the environment when needed, and is never part of this."""

    provider: str
    model: str | None = None
    base_url: str | None = None
    concurrency: int = 4
    requests_per_minute: int = 60

    def __post_init__(self) -> None:
        choose("provider", self.provider, PROVIDERS)
        if not self.name:
            raise SeqaError(f"Name the model to use, as in {self.provider}:MODEL.")
        if min(self.concurrency, self.requests_per_minute) < 1:
            raise SeqaError("The concurrency and the requests per minute must be at least 1.")

    @staticmethod
    def is_name(name: str) -> bool:
        return name.partition(":")[0] in PROVIDERS

    @classmethod
    def named(cls, name: str, **fields: Any) -> "Endpoint":
        """From `PROVIDER` or `PROVIDER:MODEL`."""
        provider, _, model = name.partition(":")
        return cls(provider, model or None, **fields)

    @property
    def name(self) -> str:
        return self.model or PROVIDERS[self.provider].default_model or ""

    @property
    def url(self) -> str | None:
        return self.base_url or os.environ.get(PROVIDERS[self.provider].url_variable)

    @property
    def identity(self) -> tuple[str, ...]:
        """What shapes a reply, with no credentials in it."""
        address = urlsplit(self.url or "")
        return self.provider, self.name, address.netloc.rpartition("@")[2], address.path.rstrip("/")

    def key(self) -> str:
        variables = PROVIDERS[self.provider].key_variables
        key = next(filter(None, (os.environ.get(name, "").strip() for name in variables)), "")
        if not key and not self.url:
            raise SeqaError(f"Set {variables[0]} to your key, or give --base-url for a server of your own.")
        return key or "no-key-needed"


@dataclass(frozen=True)
class Prompt:
    """`instructions` are ours or the user's own; `text` is data. `schema` is a JSON schema for the reply."""

    instructions: str
    text: str
    image: str | None = None
    schema: dict[str, Any] | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    more_images: tuple[str, ...] = ()

    def image_pngs(self) -> list[bytes]:
        paths = [Path(path) for path in (self.image, *self.more_images) if path]
        return [_png(path, path.stat().st_mtime_ns) for path in paths]


@lru_cache(maxsize=32)
def _png(path: Path, modified: int) -> bytes:
    """The image's pixels alone: no EXIF, comment or profile that could name a patient."""
    image = open_image(path)
    image.thumbnail((MAX_IMAGE_SIDE, MAX_IMAGE_SIDE))
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()


class Reply(NamedTuple):
    """`cut off` is a reply that reached the token limit, and `too long` a prompt that overflowed the context."""

    text: str
    status: Literal["ok", "refused", "blocked", "cut off", "too long"] = "ok"


class ServerError(Exception):
    """An HTTP failure; `status` is `None` if no reply came. `wait` is the pause that the server asked for."""

    def __init__(self, status: int | None, message: str, wait: str | None = None) -> None:
        super().__init__(message)
        self.status, self.wait = status, wait
