"""Keep the process from exiting under a thread that is inside onnxruntime or llama.cpp.

A call that timed out or was cancelled leaves its daemon thread behind. If Python shuts down while
that thread is in such a library, the process aborts.
"""

from __future__ import annotations

import atexit
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_MOST_WAIT_SECONDS = 60
_inside: list[threading.Thread] = []
_exiting: threading.Thread | None = None


@contextmanager
def native_work() -> Iterator[None]:
    """An exit waits for this block, so keep it short. Once an exit has begun, the thread ends here."""
    thread = threading.current_thread()
    _inside.append(thread)
    try:
        if _exiting not in (None, thread):
            raise SystemExit
        yield
    finally:
        _inside.remove(thread)


@atexit.register
def _wait_for_native_work() -> None:
    global _exiting
    _exiting = threading.current_thread()
    ends = time.monotonic() + _MOST_WAIT_SECONDS
    # A forked process lists its parent's threads, which are not alive in it.
    while any(thread.is_alive() for thread in _inside.copy()) and time.monotonic() < ends:
        time.sleep(0.005)
