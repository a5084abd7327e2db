"""Work shared among the processes that `accelerate launch` starts."""

from collections.abc import Sequence
from typing import TypeVar

import torch
from accelerate import PartialState

T = TypeVar("T")


def processes() -> PartialState:
    return PartialState(cpu=not torch.accelerator.is_available())


def own_share(items: Sequence[T]) -> Sequence[T]:
    state = processes()
    return items[state.process_index :: state.num_processes]
