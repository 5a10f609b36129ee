"""`adjudge serve`: decisions over HTTP."""

from __future__ import annotations

import argparse
import copy
import ipaddress
import os
import re
import signal
import socket
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from adjudge.cli.targets import add_result_options, add_shared_options, log_of, open_target, types_option
from adjudge.runtime.errors import InputError, require_extra

if TYPE_CHECKING:
    from adjudge.modules.core.decision import Decision
    from adjudge.server.programs import Served

TOKEN_VARIABLE = "ADJUDGE_TOKEN"
_NAME = re.compile(r"[A-Za-z0-9][\w.-]*", re.ASCII)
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
    add_result_options(parser)
    add_shared_options(parser)
    parser.set_defaults(handler=run)


def run(options: argparse.Namespace) -> int:
    require_extra("serve", "adjudge serve", "fastapi", "uvicorn")
    import uvicorn

    from adjudge.server.app import create_app
    from adjudge.server.connections import ImpatientProtocol
    from adjudge.server.workers import in_workers

    token = os.environ.get(TOKEN_VARIABLE, "").strip() or None
    for name in ("queue", "workers"):
        if (number := getattr(options, name)) is not None and not 1 <= number <= (
            64 if name == "workers" else number
        ):
            raise InputError(
                f"--{name} must be at least 1{' and at most 64' * (name == 'workers')}, not {number}"
            )
    with _bound_socket(options.host, options.port, token) as listener:
        served = _served(options)
        app = create_app(served, token=token, queue=options.queue)
        host, port = listener.getsockname()[:2]
        listener.listen(2048)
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

        def serve() -> None:
            for each in served.values():  # A worker that replaces another starts from the parent's programs.
                each.refresh()
            _stop_quietly_on_sigterm()
            uvicorn.Server(config).run([listener])

        serve() if options.workers == 1 else in_workers(options.workers, serve)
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


def _served(options: argparse.Namespace) -> dict[str, Served]:
    from adjudge.modules.catalog import BUILT_IN
    from adjudge.modules.storage.log import name_for
    from adjudge.server.programs import Served

    named: dict[str, str] = {}
    for given in options.targets:
        name, _, target = (
            given.partition("=") if "=" in given and not Path(given).exists() else ("", "", given)
        )
        name = name or name_for(target)
        if not _NAME.fullmatch(name) or name in named:
            raise InputError(
                f"{given} needs a name of its own, in letters, digits, dots and dashes: NAME={target}"
            )
        named[name] = target
    return {
        name: Served(
            name,
            partial(_open, name, target, options),
            None if target in BUILT_IN or not Path(target).exists() else Path(target),
        )
        for name, target in {**{name: name for name in BUILT_IN}, **named}.items()
    }


def _open(name: str, target: str, options: argparse.Namespace) -> Decision[Any]:
    """--types is for choose, fill and decide, and for programs that were compiled with those types."""
    from adjudge.modules.schema.types import TypeSet

    plain = copy.copy(options)
    plain.types = None
    decision = open_target(target, plain)
    own = getattr(decision, "types", None)
    if options.types and (
        target in ("choose", "fill", "decide")
        or (own and own.keys() == TypeSet.of(types_option(options.types)).keys())
    ):
        decision = open_target(target, options)
    decision.configure(log=log_of(options, name))
    return decision
