"""Many numbered items in one request to an LLM, with each item's result stored under a key of its own."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import orjson

from seqa_core.cache import digest
from seqa_core.llm import Prompt, ReplyStore, Session

Item = TypeVar("Item")
Result = TypeVar("Result")


def items_schema(**properties: Any) -> dict[str, Any]:
    """The JSON schema of a reply whose `items` each have an `id` and these properties."""
    return _object(items={"type": "array", "items": _object(id={"type": "integer"}, **properties)})


def read_items(session: Session, prompt: Prompt, count: int, read: Callable[[Any], Result]) -> dict[int, Result] | None:
    """Send a prompt of `count` items, and `read` each item of the reply. None if there is no usable reply."""
    reply = session.ask(prompt)
    if reply.status != "ok":
        return None
    try:
        items = orjson.loads(reply.text.strip().removeprefix("```json").strip("`"))["items"]
        results = {int(item["id"]): read(item) for item in items}
        if len(results) < len(items) or not results.keys() <= set(range(count)):
            raise ValueError("With ids that we did not send, a result could go to the wrong item.")
    except (ValueError, TypeError, KeyError):
        session.count("unreadable")
        return None
    return results


def ask_in_halves(
    store: ReplyStore,
    batch: Sequence[tuple[str, Item]],
    ask: Callable[[Sequence[Item]], dict[int, Result] | None],
    default: Result,
) -> None:
    """Store what `ask` gives for each keyed item, or else `default`.

    A batch that fails is halved, since one item can block it and half may fit. The failure is stored too.
    """
    failure = digest([key for key, _ in batch])
    if not store.get([failure]):
        results = ask([item for _, item in batch])
        if results is not None or len(batch) == 1:
            store.put({key: (results or {}).get(number, default) for number, (key, _) in enumerate(batch)})
            return
        store.put({failure: "failed"})
    middle = len(batch) // 2
    ask_in_halves(store, batch[:middle], ask, default)
    ask_in_halves(store, batch[middle:], ask, default)


def _object(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
