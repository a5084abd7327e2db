"""Gemini, through `google-genai`."""

import httpx2
from google import genai
from google.genai import errors, types

from seqa_core.llm.endpoint import TIMEOUT_SECONDS, Endpoint, Prompt, Reply
from seqa_core.llm.failures import ServerError

TIMEOUT_MILLISECONDS = 1000 * TIMEOUT_SECONDS


class Client:
    """Sends single requests to an endpoint. A `Session` adds the retries and the limits."""

    def __init__(self, endpoint: Endpoint) -> None:
        options = types.HttpOptions(base_url=endpoint.url, timeout=TIMEOUT_MILLISECONDS)
        self.model = endpoint.name
        self.sdk = genai.Client(api_key=endpoint.key(), http_options=options)

    def ask(self, prompt: Prompt) -> Reply:
        """The reply, or a `ServerError`."""
        images = [types.Part.from_bytes(data=png, mime_type="image/png") for png in prompt.image_pngs()]
        config = types.GenerateContentConfig(
            system_instruction=prompt.instructions,
            temperature=prompt.temperature,
            max_output_tokens=prompt.max_tokens,
            response_mime_type="application/json" if prompt.schema else None,
            response_json_schema=prompt.schema,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
        )
        content = types.Content(role="user", parts=[*images, types.Part.from_text(text=prompt.text)])
        try:
            response = self.sdk.models.generate_content(model=self.model, contents=content, config=config)
        except errors.APIError as error:
            raise ServerError(error.code, error.message or str(error), _requested_wait(error)) from None
        except (httpx2.TransportError, ValueError) as error:  # No reply, or a body that is not JSON.
            raise ServerError(None, type(error).__name__) from None
        if response.candidates and response.candidates[0].finish_reason == types.FinishReason.MAX_TOKENS:
            return Reply(response.text or "", "cut off")
        if response.text is None:  # A safety block raises nothing.
            return Reply("", "blocked")
        return Reply(response.text)


def _requested_wait(error: errors.APIError) -> str | None:
    """Gemini states its wait in the body, as `RetryInfo`; a proxy states it in a header."""
    body = error.details.get("error") if isinstance(error.details, dict) else None
    if isinstance(body, dict):
        for detail in body.get("details", []):
            if "retryDelay" in detail:
                return detail["retryDelay"].removesuffix("s")
    return getattr(error.response, "headers", {}).get("retry-after")
