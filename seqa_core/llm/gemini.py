"""Gemini, through `google-genai`."""

import httpx2
from google import genai
from google.genai import errors, types

from seqa_core.llm.endpoint import TIMEOUT_SECONDS, Endpoint, Prompt, Reply, ServerError


class Client:
    def __init__(self, endpoint: Endpoint) -> None:
        options = types.HttpOptions(base_url=endpoint.url, timeout=1000 * TIMEOUT_SECONDS)
        self.model, self.client = endpoint.name, genai.Client(api_key=endpoint.key(), http_options=options)

    def ask(self, prompt: Prompt) -> Reply:
        parts = [types.Part.from_bytes(data=png, mime_type="image/png") for png in prompt.image_pngs()]
        config = types.GenerateContentConfig(
            system_instruction=prompt.instructions,
            temperature=prompt.temperature,
            max_output_tokens=prompt.max_tokens,
            response_mime_type="application/json" if prompt.schema else None,
            response_json_schema=prompt.schema,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
        )
        content = types.Content(role="user", parts=[*parts, types.Part.from_text(text=prompt.text)])
        try:
            response = self.client.models.generate_content(model=self.model, contents=content, config=config)
        except errors.APIError as error:
            raise ServerError(error.code, error.message or str(error), _requested_wait(error)) from None
        except (httpx2.TransportError, ValueError) as error:  # No reply, or a body that is not JSON.
            raise ServerError(None, type(error).__name__) from None
        if response.candidates and response.candidates[0].finish_reason == types.FinishReason.MAX_TOKENS:
            return Reply(response.text or "", "cut off")
        return Reply("", "blocked") if response.text is None else Reply(response.text)


def _requested_wait(error: errors.APIError) -> str | None:
    """Gemini states its wait in the body, as `RetryInfo`; a proxy states it in a header."""
    body = error.details.get("error") if isinstance(error.details, dict) else None
    details = body.get("details", []) if isinstance(body, dict) else []
    delays = [detail["retryDelay"].removesuffix("s") for detail in details if "retryDelay" in detail]
    return delays[0] if delays else getattr(error.response, "headers", {}).get("retry-after")
