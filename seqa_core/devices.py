"""The device that this process computes on, and its share of the work under `accelerate launch`.

Torch is imported only when one of these needs it.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

CPU_FLAGS = Path("/proc/cpuinfo")
"""Only Linux has it. On other systems, a CPU computes in float32."""
KERNEL_CACHE_VARIABLES = ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY")
"""Those of oneDNN, and of torch's wrapper around it. Either cache alone keeps a kernel alive."""
CACHED_KERNELS = 64


def processes() -> Any:
    """Accelerate's state, with this process's `device`. The first call joins the process group."""
    import torch
    from accelerate import PartialState

    return PartialState(cpu=not torch.accelerator.is_available())


def own_share(items: Sequence[T]) -> Sequence[T]:
    state = processes()
    return items[state.process_index :: state.num_processes]


def keep_few_kernels() -> None:
    """On a CPU, torch keeps a bfloat16 kernel for each of the last 1,024 shapes, which can come to gigabytes.

    Packed batches seldom have the same shape twice, so few are worth keeping. This must precede the first product.
    """
    for name in KERNEL_CACHE_VARIABLES:
        os.environ.setdefault(name, str(CACHED_KERNELS))


def has_fast_bfloat16(on_cpu: bool) -> bool:
    """Whether the CPU, or else the GPU, has instructions for bfloat16. Emulated, it is slower than float32."""
    import torch

    if on_cpu:
        return CPU_FLAGS.is_file() and "avx512_bf16" in CPU_FLAGS.read_text(encoding="utf-8")
    return torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)
