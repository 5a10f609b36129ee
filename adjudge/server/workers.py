"""Serve from several processes on one socket. Each is forked with the programs already loaded."""

from __future__ import annotations

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import wait
from typing import Any

from prometheus_client.multiprocess import mark_process_dead

_SECONDS_TO_RESTART = 1.0


def in_workers(count: int, serve: Callable[[], None]) -> None:
    """Until SIGTERM or Ctrl-C, which each is given so that it can finish. One that dies is replaced."""
    context, workers, stopping = multiprocessing.get_context("fork"), list[Any](), threading.Event()

    def work(parent: int) -> None:
        os.setsid()  # Ctrl-C must come only once, through the parent.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        threading.Thread(target=_stop_without, args=(parent,), daemon=True).start()
        serve()

    def stop(*_: Any) -> None:
        stopping.set()
        for worker in workers:
            worker.terminate()

    signal.signal(signal.SIGTERM, stop)
    signal.signal(signal.SIGINT, stop)
    while not stopping.is_set():
        while len(workers) < count:
            (worker := context.Process(target=work, args=(os.getpid(),))).start()
            workers.append(worker)
        if not stopping.is_set():
            wait([worker.sentinel for worker in workers])
        if not stopping.wait(_SECONDS_TO_RESTART):
            logging.getLogger("adjudge").error("a worker died, and is replaced")
            for worker in (each for each in workers if not each.is_alive()):
                mark_process_dead(worker.pid)  # type: ignore[no-untyped-call]
            workers[:] = [worker for worker in workers if worker.is_alive()]
    stop()
    for worker in workers:
        worker.join()


def _stop_without(parent: int) -> None:
    """A parent that is killed would otherwise leave the port taken."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os.kill(os.getpid(), signal.SIGTERM)
