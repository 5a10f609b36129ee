"""Clients of `adjudge serve` that stall or leave."""

import contextlib
import json
import re
import socket
import subprocess
import sys
import threading
import time

import pytest
from provider import Fault

IMPATIENT = (
    "import sys, adjudge.server.app as app, adjudge.server.connections as connections\n"
    "connections.SECONDS_TO_STALL = app._SECONDS_TO_SEND = 0.5\n"
    "from adjudge.cli import main; sys.exit(main(sys.argv[1:]))"
)
HEALTH, ROW = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n", {"context": "x", "types": ["A", "B"]}


@pytest.fixture
def connect(provider):
    model = ["--lm", "openai/m", "--api-base", f"{provider.url}/v1", "--queue", "1"]
    command = [sys.executable, "-c", IMPATIENT, "serve", "--port", "0", *model]
    with (
        subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server,
        contextlib.ExitStack() as stack,
    ):
        stack.callback(server.kill)
        port = int(next(filter(None, (re.search(r"at http:\S+:(\d+)", line) for line in server.stderr)))[1])

        def send(content):
            client = stack.enter_context(socket.create_connection(("127.0.0.1", port), timeout=20))
            client.sendall(content)
            return client

        yield send
        server.kill()
        assert "Traceback" not in server.stderr.read()


def post(body):
    head = "POST /v1/decisions/choose HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n"
    return (head.format(len(json.dumps(body))) + json.dumps(body)).encode()


def until_closed(client):
    received = b""
    with contextlib.suppress(ConnectionResetError):
        while chunk := client.recv(2**16):
            received += chunk
    return received


def test_stalled_clients_are_closed_and_a_slow_answer_is_not(connect, provider):
    provider.reply(lambda body: provider.closing.wait(1.5) or Fault({"choice": "B"}))
    silent, half_head, half_body, slow = map(connect, (b"", HEALTH[:20], post(ROW)[:-5], post(ROW)))
    assert until_closed(silent) == until_closed(half_head) == b""
    assert until_closed(half_body).startswith(b"HTTP/1.1 408")
    assert b'"value": "B"' in until_closed(slow)
    dripping = connect(HEALTH)
    assert dripping.recv(2**16).startswith(b"HTTP/1.1 200")
    with pytest.raises(ConnectionError):
        for byte in HEALTH[:-2] + b"X: " + b"x" * 100:
            dripping.send(bytes([byte]))
            time.sleep(0.1)


def test_a_client_that_reads_no_answer_is_closed(connect):
    deaf = connect(post([{"context": "x", "types": ["A" * 80_000]}] * 100))
    assert deaf.recv(12) == b"HTTP/1.1 200"
    time.sleep(2)
    assert len(until_closed(deaf)) < 100 * 80_000


def test_the_model_is_not_called_for_a_client_that_has_left(connect, provider):
    is_asked, has_left = threading.Event(), threading.Event()

    def held(body):
        is_asked.set()
        has_left.wait(20)
        return Fault({"choice": "A"})

    provider.reply(held)
    leaver = connect(post([{**ROW, "context": f"row {number}"} for number in range(50)]))
    assert is_asked.wait(20)
    leaver.close()
    assert connect(HEALTH).recv(2**16).startswith(b"HTTP/1.1 200")
    has_left.set()
    assert until_closed(connect(post(ROW))).startswith(b"HTTP/1.1 200")  # The one place in the queue is free.
    assert len(provider.requests) == 2
