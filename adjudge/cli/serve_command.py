"""`adjudge serve`: decisions over HTTP."""

from __future__ import annotations

import argparse
import ipaddress
import os
import signal
import socket
import sys
import tempfile
from typing import Any

from adjudge.cli.targets import (
    add_result_options,
    add_shared_options,
    rate,
)
from adjudge.runtime.errors import InputError, require_extra

TOKEN_VARIABLE = "ADJUDGE_TOKEN"
_SECONDS_TO_FINISH = 130  # Beyond the longest default deadline.


def add_to(commands: Any) -> None:
    parser = commands.add_parser("serve", help="answer decisions over HTTP")
    parser.add_argument(
        "targets",
        metavar="TARGET",
        nargs="*",
        help="a program's folder or module:attr, optionally as NAME=TARGET",
    )
    parser.add_argument("--host", default="127.0.0.1", help=f"anything but loopback needs ${TOKEN_VARIABLE}")
    parser.add_argument("--port", type=int, default=8000, help="0 takes a free one")
    parser.add_argument(
        "--queue",
        type=int,
        metavar="N",
        help="requests that may be with the model at once (default: 64, or 8 on the local one)",
    )
    parser.add_argument("--workers", type=int, default=1, metavar="N", help="processes; one a core is best")
    parser.add_argument(
        "--only", action="store_true", help="serve the named targets, and no built-in decision"
    )
    parser.add_argument(
        "--on-drift",
        choices=["report", "pass"],
        default="report",
        help="with pass, nothing is certified while traffic has drifted",
    )
    parser.add_argument(
        "--check-share",
        type=rate,
        default=0.0,
        metavar="RATE",
        help="of bounded answers, to put to the model too",
    )
    parser.add_argument(
        "--shadow", action="append", default=[], metavar="[NAME=]PROGRAM", help="a candidate to compare with"
    )
    parser.add_argument("--disagreements", metavar="FILE", help="where checks and shadows log what differs")
    add_result_options(parser)
    add_shared_options(parser)
    parser.set_defaults(handler=run)


def run(options: argparse.Namespace) -> int:
    require_extra("serve", "adjudge serve", "fastapi", "uvicorn", "prometheus_client")
    if options.only and not options.targets:
        raise InputError("--only needs a TARGET to serve")
    if options.workers == 1:
        return _serve(options)
    with tempfile.TemporaryDirectory() as folder:  # prometheus_client reads this as it is imported.
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        return _serve(options)


def _serve(options: argparse.Namespace) -> int:
    import uvicorn

    from adjudge.cli.served import served_for
    from adjudge.server.app import create_app
    from adjudge.server.connections import ImpatientProtocol
    from adjudge.server.workers import in_workers, listening

    token = os.environ.get(TOKEN_VARIABLE, "").strip() or None
    for name in ("queue", "workers"):
        if (number := getattr(options, name)) is not None and not 1 <= number <= (
            64 if name == "workers" else number
        ):
            raise InputError(
                f"--{name} must be at least 1{' and at most 64' * (name == 'workers')}, not {number}"
            )
    with _bound_socket(options.host, options.port, token) as listener:
        served = served_for(options, with_built_ins=not options.only)
        app = create_app(served, token=token, queue=options.queue)
        host, port = listener.getsockname()[:2]
        listeners = listening(listener, options.workers)
        print(
            f"Serving {', '.join(served)} at http://{f'[{host}]' if ':' in host else host}:{port}",
            file=sys.stderr,
            flush=True,
        )
        patience = int(max(options.deadline or 0, _SECONDS_TO_FINISH))
        config = uvicorn.Config(
            app,
            http=ImpatientProtocol,
            log_level="warning",
            access_log=False,
            timeout_graceful_shutdown=patience,
            ws="none",
        )

        def serve(own: socket.socket) -> None:
            for each in served.values():  # A worker that replaces another starts from the parent's programs.
                each.refresh()
            _stop_quietly_on_sigterm()
            uvicorn.Server(config).run([own])

        serve(listener) if options.workers == 1 else in_workers(listeners, serve)
    return 0


def _stop_quietly_on_sigterm() -> None:
    """uvicorn finishes what it has begun, and then raises the signal again."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))


def _bound_socket(host: str, port: int, token: str | None) -> socket.socket:
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(
            host or None, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE
        )[0]
        if token is None and not ipaddress.ip_address(address[0]).is_loopback:
            raise InputError(
                f"--host {host} is reachable from elsewhere, so set {TOKEN_VARIABLE} to a bearer token"
            )
        if not 0 <= port < 2**16:
            raise InputError(f"--port must be from 0 to 65535, not {port}")
        listener = socket.socket(family, kind, protocol)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except OSError as error:
        raise InputError(f"cannot listen on {host} port {port}: {error.strerror}") from None
    return listener
