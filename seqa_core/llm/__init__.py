"""LLM endpoints: one interface over the makers' SDKs, with retries, a rate limit and a store of replies."""

from seqa_core.llm.endpoint import PROVIDERS, Endpoint, Prompt, Reply
from seqa_core.llm.session import Session
from seqa_core.llm.store import ReplyStore

__all__ = ["PROVIDERS", "Endpoint", "Prompt", "Reply", "ReplyStore", "Session"]
