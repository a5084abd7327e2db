"""OpenAI and compatible servers (vLLM, Ollama, llama.cpp), through `openai`."""

import re
from http import HTTPStatus
from typing import Any

import openai

from seqa_core.data_urls import data_url
from seqa_core.llm.endpoint import TIMEOUT_SECONDS, Endpoint, Prompt, Reply
from seqa_core.llm.failures import ServerError

BLOCKED_CODES = ("content_filter", "content_policy_violation", "invalid_prompt")
"""How OpenAI and Azure turn down one prompt for its content."""
REJECTABLE_OPTIONS = ("temperature", "max_tokens")
"""Reasoning models take no temperature, and know the token limit only as `max_completion_tokens`."""
UNSUPPORTED = re.compile(r"(?i)unsupported|not support|deprecated")


class Client:
    """Sends single requests to an endpoint. A `Session` adds the retries and the limits."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.model = endpoint.name
        self.rejected_options: set[str] = set()
        self.sdk = openai.OpenAI(api_key=endpoint.key(), base_url=endpoint.url, timeout=TIMEOUT_SECONDS, max_retries=0)

    def ask(self, prompt: Prompt) -> Reply:
        """The reply, or a `ServerError`. An option that the model rejects is left out, now and from then on."""
        options = self._options(prompt)
        try:
            response = self.sdk.chat.completions.create(model=self.model, messages=_messages(prompt), **options)
        except openai.APIStatusError as error:
            if error.code in BLOCKED_CODES:
                return Reply("", "blocked")
            if rejected := _rejected_option(error, options):
                self.rejected_options.add(rejected)
                return self.ask(prompt)
            raise ServerError(error.status_code, error.message, error.response.headers.get("retry-after")) from None
        except (openai.APIError, ValueError) as error:  # No reply, or a body that is not JSON.
            raise ServerError(None, type(error).__name__) from None
        return _as_reply(response)

    def _options(self, prompt: Prompt) -> dict[str, Any]:
        options: dict[str, Any] = {}
        if prompt.temperature is not None and "temperature" not in self.rejected_options:
            options["temperature"] = prompt.temperature
        if prompt.max_tokens is not None:
            # The old name is tried first: compatible servers know it, and may silently ignore the new one.
            name = "max_completion_tokens" if "max_tokens" in self.rejected_options else "max_tokens"
            options[name] = prompt.max_tokens
        if prompt.schema:
            schema = {"name": "reply", "strict": True, "schema": prompt.schema}
            options["response_format"] = {"type": "json_schema", "json_schema": schema}
        return options


def _messages(prompt: Prompt) -> Any:
    """The images go before the text, so that a server can reuse its cache of them for the next question."""
    images = [{"type": "image_url", "image_url": {"url": data_url(png, "image/png")}} for png in prompt.image_pngs()]
    content = [*images, {"type": "text", "text": prompt.text}] if images else prompt.text
    return [{"role": "system", "content": prompt.instructions}, {"role": "user", "content": content}]


def _as_reply(response: Any) -> Reply:
    if not getattr(response, "choices", None):
        raise ServerError(None, "not a chat completion")
    choice = response.choices[0]
    if choice.message.refusal:
        return Reply("", "refused")
    if choice.finish_reason == "content_filter":
        return Reply("", "blocked")
    text = choice.message.content or ""
    if choice.finish_reason == "length":
        return Reply(text, "cut off")
    return Reply(text)


def _rejected_option(error: openai.APIStatusError, options: dict[str, Any]) -> str | None:
    """The option that was sent and that the error calls unsupported, if there is one."""
    if error.status_code != HTTPStatus.BAD_REQUEST or not UNSUPPORTED.search(error.message):
        return None
    for name in REJECTABLE_OPTIONS:
        if name in options and name in error.message:
            return name
    return None
