"""Work on many images at once."""

from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from seqa_core.notes import progress

T = TypeVar("T")
R = TypeVar("R")

IMAGE_THREADS = 4
"""PIL lets other threads run while it decodes or encodes."""


def in_threads(work: Callable[[T], R], items: Collection[T], label: str) -> list[R]:
    """The result of `work` for each item, in their order. `label` names the progress bar."""
    with ThreadPoolExecutor(IMAGE_THREADS) as pool:
        return list(progress(pool.map(work, items), label, len(items)))
