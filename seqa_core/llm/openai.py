"""OpenAI and compatible servers (vLLM, Ollama, llama.cpp), through `openai`."""

import re
from http import HTTPStatus
from typing import Any

import openai

from seqa_core.data_urls import data_url
from seqa_core.llm.endpoint import TIMEOUT_SECONDS, Endpoint, Prompt, Reply, ServerError

BLOCKED_CODES = ("content_filter", "content_policy_violation", "invalid_prompt")
"""How OpenAI and Azure turn down one prompt for its content."""


class Client:
    def __init__(self, endpoint: Endpoint) -> None:
        self.model = endpoint.name
        self.rejected: set[str] = set()
        """The options that this model turned down. Reasoning models take no temperature, and no `max_tokens`."""
        self.client = openai.OpenAI(
            api_key=endpoint.key(), base_url=endpoint.url, timeout=TIMEOUT_SECONDS, max_retries=0
        )

    def ask(self, prompt: Prompt) -> Reply:
        options = self._options(prompt)
        try:
            response = self.client.chat.completions.create(model=self.model, messages=_messages(prompt), **options)
        except openai.APIStatusError as error:
            if error.code in BLOCKED_CODES:
                return Reply("", "blocked")
            if error.status_code == HTTPStatus.BAD_REQUEST and (rejected := _rejected_option(error, options)):
                self.rejected.add(rejected)
                return self.ask(prompt)
            raise ServerError(error.status_code, error.message, error.response.headers.get("retry-after")) from None
        except (openai.APIError, ValueError) as error:  # No reply, or a body that is not JSON.
            raise ServerError(None, type(error).__name__) from None
        if not getattr(response, "choices", None):
            raise ServerError(None, "a reply that is not a chat completion")
        choice = response.choices[0]
        if choice.message.refusal:
            return Reply("", "refused")
        if choice.finish_reason == "content_filter":
            return Reply("", "blocked")
        return Reply(choice.message.content or "", "cut off" if choice.finish_reason == "length" else "ok")

    def _options(self, prompt: Prompt) -> dict[str, Any]:
        options: dict[str, Any] = {}
        if prompt.temperature is not None and "temperature" not in self.rejected:
            options["temperature"] = prompt.temperature
        if prompt.max_tokens is not None:  # Compatible servers know the old name, and may silently ignore the new one.
            options["max_completion_tokens" if "max_tokens" in self.rejected else "max_tokens"] = prompt.max_tokens
        if prompt.schema:
            schema = {"name": "reply", "strict": True, "schema": prompt.schema}
            options["response_format"] = {"type": "json_schema", "json_schema": schema}
        return options


def _messages(prompt: Prompt) -> Any:
    images = [{"type": "image_url", "image_url": {"url": data_url(png, "image/png")}} for png in prompt.image_pngs()]
    content = [*images, {"type": "text", "text": prompt.text}] if images else prompt.text
    return [{"role": "system", "content": prompt.instructions}, {"role": "user", "content": content}]


def _rejected_option(error: openai.APIStatusError, options: dict[str, Any]) -> str | None:
    if re.search(r"(?i)unsupported|not supported|not support|deprecated", error.message):
        for name in ("temperature", "max_tokens"):
            if name in options and name in error.message:
                return name
    return None
