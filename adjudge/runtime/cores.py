"""How many threads a model in this process may use."""

import os

from adjudge.runtime.errors import ModelError


def cpu_threads() -> int:
    if threads := os.environ.get("ADJUDGE_THREADS"):
        if not threads.isdecimal() or int(threads) < 1:
            raise ModelError(f"ADJUDGE_THREADS must be a whole number above 0, not {threads!r}")
        return int(threads)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # Large machines count hyperthreads, which slow llama.cpp down.
    return cores if cores <= 4 else min(max(cores // 2, 4), 16)
