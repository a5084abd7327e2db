"""OpenAI and compatible servers (vLLM, Ollama, llama.cpp), through `openai`."""

import base64
from typing import Any

import openai

from seqa_core.llm.endpoint import TIMEOUT_SECONDS, Endpoint, Prompt, Reply, ServerError


class Client:
    def __init__(self, endpoint: Endpoint) -> None:
        self.model = endpoint.name
        self.client = openai.OpenAI(
            api_key=endpoint.key(), base_url=endpoint.url, timeout=TIMEOUT_SECONDS, max_retries=0
        )

    def ask(self, prompt: Prompt) -> Reply:
        content: Any = prompt.text
        if prompt.image:
            url = f"data:image/png;base64,{base64.b64encode(prompt.image_png()).decode()}"
            content = [{"type": "image_url", "image_url": {"url": url}}, {"type": "text", "text": prompt.text}]
        options: dict[str, Any] = {} if prompt.temperature is None else {"temperature": prompt.temperature}
        if prompt.schema:
            schema = {"name": "reply", "strict": True, "schema": prompt.schema}
            options["response_format"] = {"type": "json_schema", "json_schema": schema}
        messages: Any = [{"role": "system", "content": prompt.instructions}, {"role": "user", "content": content}]
        try:
            response = self.client.chat.completions.create(model=self.model, messages=messages, **options)
        except openai.APIStatusError as error:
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
