"""Conversations, as LLaVA, ShareGPT, OpenAI and ms-swift write them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from seqa_core.tables import as_text, nested_value

CONVERSATION_NAMES = ("conversations", "conversation", "conversatons", "messages")
"""The third is how LLaVA-Med's files spell it."""
ASKERS = ("human", "user")
ANSWERERS = ("gpt", "assistant", "model", "bot")


class Exchange(NamedTuple):
    """A question, its answer if it got one, and the images that the conversation has shown up to then."""

    question: str
    answer: str | None
    images: tuple[str, ...]


def exchanges(cell: str | None) -> list[Exchange]:
    """The questions and answers of a conversation. A cell that holds none gives an empty list.

    >>> exchanges('[{"from": "human", "value": "Which joint?"}, {"from": "gpt", "value": "knee"}]')
    [Exchange(question='Which joint?', answer='knee', images=())]
    """
    turns = nested_value(cell or "")
    if not isinstance(turns, list):
        return []
    found: list[Exchange] = []
    images: tuple[str, ...] = ()
    for turn in turns:
        if not isinstance(turn, dict):
            return []
        role = str(turn.get("from") or turn.get("role")).lower()
        content = turn.get("value", turn.get("content"))
        if role in ASKERS:
            images += tuple(_images(content))
            found.append(Exchange(_text(content) or "", None, images))
        elif role in ANSWERERS and found and found[-1].answer is None:
            found[-1] = found[-1]._replace(answer=_text(content))
    return found


def _parts(content: Any) -> list[dict[str, Any]]:
    return [part for part in content if isinstance(part, dict)] if isinstance(content, list) else []


def _text(content: Any) -> str | None:
    if parts := _parts(content):
        return "\n".join(str(part["text"]) for part in parts if part.get("text"))
    return as_text(content)


def _images(content: Any) -> Iterator[str]:
    for part in _parts(content):
        image = part.get("image") or part.get("image_url") or part.get("path") or part.get("url")
        if isinstance(image, dict):
            image = image.get("url")
        if isinstance(image, str):
            yield image
