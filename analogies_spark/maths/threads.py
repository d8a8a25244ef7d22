"""Running a kernel that releases the GIL on every core."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_slices(work: Callable[[slice], None], length: int) -> None:
    """Call `work` on slices that cover `length` items. There are more slices than cores, to even the load."""
    cores = usable_cores()
    bounds = sorted({length * i // (4 * cores) for i in range(4 * cores + 1)})
    with ThreadPoolExecutor(cores) as pool:
        list(pool.map(work, (slice(*pair) for pair in pairwise(bounds))))
