"""Many numbered items in one request to an LLM, with each item's result stored under a key of its own.

A batch is a list of pairs: the key under which an item's result is stored, and the item.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import orjson

from seqa_core.cache import digest
from seqa_core.llm.endpoint import Prompt
from seqa_core.llm.session import Session
from seqa_core.llm.store import ReplyStore

Item = TypeVar("Item")
Result = TypeVar("Result")


class _TooLong(Exception):
    """A prompt does not fit the model's context."""


def items_schema(**properties: Any) -> dict[str, Any]:
    """The JSON schema of a reply whose `items` each have an `id` and these properties."""
    item = _object_schema(id={"type": "integer"}, **properties)
    return _object_schema(items={"type": "array", "items": item})


def numbered_json(items: Sequence[dict[str, Any]]) -> str:
    """The items as a JSON list, each with its place as `id`.

    >>> numbered_json([{"question": "Where?"}])
    '[{"id":0,"question":"Where?"}]'
    """
    return orjson.dumps([{"id": number, **item} for number, item in enumerate(items)]).decode()


def unasked_batches(
    store: ReplyStore, keys: Sequence[str], items: Sequence[Item], size: int
) -> list[list[tuple[str, Item]]]:
    """The distinct items that have no stored result, in batches of at most `size`."""
    stored = store.get(keys)
    unasked = list({key: item for key, item in zip(keys, items, strict=True) if key not in stored}.items())
    return [unasked[start : start + size] for start in range(0, len(unasked), size)]


def read_items(session: Session, prompt: Prompt, count: int, read: Callable[[Any], Result]) -> dict[int, Result] | None:
    """Send a prompt of `count` items, and `read` each item of the reply.

    The results come back by id, and some may be missing. There are none if the reply cannot be used, or if `read`
    raises a `ValueError`, `TypeError` or `KeyError`. Call this only from the `ask` of `ask_in_halves`, which deals
    with a prompt that is too long.
    """
    reply = session.ask(prompt)
    if reply.status == "too long":
        raise _TooLong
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
    default: Result | None = None,
) -> None:
    """Store the result that `ask` gives for each item of a batch.

    A batch that fails is halved, since one item can block it, and half of it may fit the model's context. For a
    single item that does not fit, nothing is stored: the request cost nothing, and the server may get more room.

    Args:
        store: Where the results go.
        batch: Each item with its key.
        ask: Gives the results by the items' places, or `None` if it failed.
        default: The result of an item that gets none. With it, failures are stored too, and no later run repeats
            a request. Without it, a later run asks again for the items that got no result.
    """
    failure_key = digest([key for key, _ in batch])
    has_failed_before = default is not None and bool(store.get([failure_key]))
    try:
        results = None if has_failed_before else ask([item for _, item in batch])
    except _TooLong:
        if len(batch) == 1:
            return
        results = None
    if results is None and len(batch) > 1:
        if default is not None:
            store.put({failure_key: "failed"})
        middle = len(batch) // 2
        ask_in_halves(store, batch[:middle], ask, default)
        ask_in_halves(store, batch[middle:], ask, default)
        return
    by_key = {key: (results or {}).get(place, default) for place, (key, _) in enumerate(batch)}
    store.put({key: result for key, result in by_key.items() if result is not None})


def _object_schema(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
