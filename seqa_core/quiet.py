"""Keeps other libraries' loading bars and warnings from the terminal, where they would bury our own notes."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

SLOW_SECONDS = 3


@contextmanager
def without_loading_bars(library_logging: ModuleType) -> Iterator[None]:
    """Hide a library's bars within a block. Give `transformers.logging` or `datasets.logging`."""
    were_shown = library_logging.is_progress_bar_enabled()
    library_logging.disable_progress_bar()
    try:
        yield
    finally:
        if were_shown:
            library_logging.enable_progress_bar()


@contextmanager
def only_slow_weight_bars() -> Iterator[None]:
    """Within a block, transformers shows its bar for loading or saving weights only once that takes a while.

    Output that is not a terminal never gets it.
    """
    from transformers import logging

    def late_bar(make_bar: Any, args: tuple[Any, ...], settings: dict[str, Any]) -> Any:
        return make_bar(*args, **settings | {"delay": SLOW_SECONDS, "leave": False, "disable": None})

    earlier = logging.set_tqdm_hook(late_bar)
    try:
        yield
    finally:
        logging.set_tqdm_hook(earlier)


def ignore_warnings_of(package: str) -> None:
    """Ignore the warnings that a package raises from now on, unless the program has a filter of its own for them.

    This cannot be limited to a block, since files are read in threads, and all threads share one list of filters.
    """
    warnings.filterwarnings("ignore", module=rf"{package}(\.|$)", append=True)
