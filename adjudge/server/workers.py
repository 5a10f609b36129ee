"""Serve from several processes on one port. Each is forked with the programs already loaded."""

from __future__ import annotations

import logging
import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Sequence
from multiprocessing.connection import wait
from typing import Any

from prometheus_client.multiprocess import mark_process_dead

_SECONDS_TO_RESTART, _WAITING_CONNECTIONS = 1.0, 2048


def listening(bound: socket.socket, count: int) -> list[socket.socket]:
    """A socket for each worker. With only one, the first to wake would take a whole burst of clients."""
    listeners = [bound] * count
    if count > 1 and sys.platform == "linux":  # Other kernels do not spread the connections.
        bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)  # Only now, so a taken port was refused.
        for number in range(1, count):
            listeners[number] = other = socket.socket(bound.family, bound.type, bound.proto)
            for option in (socket.SO_REUSEADDR, socket.SO_REUSEPORT):
                other.setsockopt(socket.SOL_SOCKET, option, 1)
            other.bind(bound.getsockname())
    for listener in listeners:
        listener.listen(_WAITING_CONNECTIONS)
    return listeners


def in_workers(listeners: Sequence[socket.socket], serve: Callable[[socket.socket], None]) -> None:
    """Until SIGTERM or Ctrl-C, which each is given so that it can finish. One that dies is replaced."""
    context, workers, stopping = multiprocessing.get_context("fork"), dict[int, Any](), threading.Event()

    def work(parent: int, listener: socket.socket) -> None:
        os.setsid()  # Ctrl-C must come only once, through the parent.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        threading.Thread(target=_stop_without, args=(parent,), daemon=True).start()
        serve(listener)

    def stop(*_: Any) -> None:
        stopping.set()
        for worker in workers.values():
            worker.terminate()

    signal.signal(signal.SIGTERM, stop)
    signal.signal(signal.SIGINT, stop)
    while not stopping.is_set():
        for number in set(range(len(listeners))) - workers.keys():
            (worker := context.Process(target=work, args=(os.getpid(), listeners[number]))).start()
            workers[number] = worker
        if not stopping.is_set():
            wait([worker.sentinel for worker in workers.values()])
        if not stopping.wait(_SECONDS_TO_RESTART):
            logging.getLogger("adjudge").error("a worker died, and is replaced")
            for number in [number for number, each in workers.items() if not each.is_alive()]:
                mark_process_dead(workers.pop(number).pid)  # type: ignore[no-untyped-call]
    stop()
    for worker in workers.values():
        worker.join()


def _stop_without(parent: int) -> None:
    """A parent that is killed would otherwise leave the port taken."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os.kill(os.getpid(), signal.SIGTERM)
