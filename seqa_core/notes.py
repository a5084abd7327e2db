"""Notes and progress bars. Both go to standard error, which leaves standard output to results."""

import logging
from collections.abc import Iterable
from typing import Any, TypeVar

from tqdm.auto import tqdm

T = TypeVar("T")

log = logging.getLogger("seqa")


def progress(items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    """Show a bar once a loop has run for a second."""
    return progress_bar(label, total, items)


def progress_bar(label: str, total: int | None, items: Any = None, done: int = 0) -> Any:
    return tqdm(items, desc=label, total=total, initial=done, delay=1, mininterval=0.5)


def show_notes() -> None:
    """Print our notes, as a command does. A library leaves that to the program that calls it."""
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False


def show_details() -> None:
    """Also print every figure that training logs. This is what `--verbose` does."""
    log.setLevel(logging.DEBUG)
