import os
import subprocess
import sys

import pytest

from seqa_core.devices import KERNEL_CACHE_VARIABLES, has_fast_bfloat16

GROWTH_OVER_MANY_SHAPES = """
import psutil, torch
from seqa_core.devices import keep_few_kernels

keep_few_kernels()
weights = torch.ones(256, 256, dtype=torch.bfloat16)
before = psutil.Process().memory_info().rss
for rows in range(100, 700):
    torch.nn.functional.linear(torch.ones(rows, 256, dtype=torch.bfloat16), weights)
print(psutil.Process().memory_info().rss - before)
"""


def memory_growth(**variables):
    environment = {name: value for name, value in os.environ.items() if name not in KERNEL_CACHE_VARIABLES}
    command = [sys.executable, "-c", GROWTH_OVER_MANY_SHAPES]
    return int(subprocess.check_output(command, env=environment | variables))


@pytest.mark.skipif(not has_fast_bfloat16(on_cpu=True), reason="This CPU has no bfloat16 kernels.")
def test_new_shapes_take_far_less_memory_than_with_torchs_own_caches():
    torchs_own = dict.fromkeys(KERNEL_CACHE_VARIABLES, "1024")
    assert 2 * memory_growth() < memory_growth(**torchs_own)
