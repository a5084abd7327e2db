"""Asks any model: each distinct example once, from the store if it is there, and shared among processes."""

import os
from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from seqa_bench.models.interface import Model
from seqa_core.cache import digest, file_digest
from seqa_core.devices import processes
from seqa_core.example import Example
from seqa_core.llm import Reply, ReplyStore

KEPT_STATUSES = ("ok", "cut off")
"""A blocked or refused request is not stored, so the next run asks it again."""


def ask(model: Model, examples: Sequence[Example], attempt: int = 0) -> list[Reply]:
    """The model's reply to each example. A later `attempt` never gets the stored reply of an earlier one."""
    if any(len(example.images) > 1 for example in examples):
        model.check_several_images()
    distinct = sorted(set(examples))
    replies = _from_all_processes(_stored_or_asked(model, _own_share(distinct), attempt))
    return [replies[example] for example in examples]


def is_main_process() -> bool:
    return int(os.environ.get("RANK", 0)) == 0


def _stored_or_asked(model: Model, examples: Sequence[Example], attempt: int) -> dict[Example, Reply]:
    replies: dict[Example, Reply] = {}
    if not examples:
        return replies
    if model.request_identity(examples[0]) is None:
        model.answer_all(examples, replies.update)
        return replies
    store = ReplyStore()
    image_digests = {path: file_digest(Path(path)) for path in {path for each in examples for path in each.images}}
    keys = {example: _key(model, example, image_digests, attempt) for example in examples}
    stored = store.get(keys.values())
    replies = {example: _from_stored(stored[key]) for example, key in keys.items() if stored.get(key)}

    def deliver(new: Mapping[Example, Reply]) -> None:
        kept = {keys[example]: list(reply) for example, reply in new.items() if reply.status in KEPT_STATUSES}
        store.put(kept, replace=True)
        replies.update(new)

    if missing := [example for example in examples if example not in replies]:
        model.answer_all(missing, deliver)
    return replies


def _key(model: Model, example: Example, image_digests: Mapping[str, str], attempt: int) -> str:
    images = "+".join(image_digests[path] for path in example.images)
    key = digest(*model.request_identity(example) or (), images, example.text)
    return digest(key, attempt) if attempt else key


def _from_stored(value: Any) -> Reply:
    """A stored reply is its text and its status, or in format 1 its text alone."""
    return Reply(value) if isinstance(value, str) else Reply(*value)


def process_count() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def _own_share(examples: Sequence[Example]) -> Sequence[Example]:
    """Under `accelerate launch`, each process takes its turn of the images."""
    if process_count() == 1:
        return examples
    by_image = [list(same) for _, same in groupby(examples, key=lambda example: example.images)]
    return [example for same in by_image[int(os.environ["RANK"]) :: process_count()] for example in same]


def _from_all_processes(replies: dict[Example, Reply]) -> dict[Example, Reply]:
    if process_count() == 1:
        return replies
    from accelerate.utils import gather_object

    processes()  # Joins the process group.
    return dict(gather_object(list(replies.items())))
