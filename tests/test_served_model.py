"""A model string and an address, against a Chat Completions server on loopback."""

import asyncio
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from tickets import CHOOSE_ROWS, TYPES, Outage

import adjudge


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            served.paths.append(self.path)
            status = served.statuses.pop(0) if served.statuses else 200
            choice = {
                "message": {"role": "assistant", "content": '{"choice": "Outage"}'},
                "finish_reason": "stop",
            }
            reply = {"model": "m", "choices": [choice]} if status == 200 else {"error": {"message": "no"}}
            body = json.dumps(reply).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as served:
        served.paths, served.statuses = [], []
        served.options = {"lm": "openai/m", "api_base": f"http://127.0.0.1:{served.server_port}/v1"}
        threading.Thread(target=served.serve_forever, args=[0.02], daemon=True).start()
        yield served
        served.shutdown()


@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize(
    ("statuses", "value", "calls"), [([], Outage, 1), ([500], Outage, 2), ([401], None, 1)]
)
def test_lm_calls_equal_the_requests_that_the_server_saw(server, asynchronous, statuses, value, calls):
    server.statuses += statuses
    decision = adjudge.Choose(TYPES, **server.options)
    result = asyncio.run(decision.acall(context="x")) if asynchronous else decision(context="x")
    assert (result.value, result.lm_calls, server.paths) == (value, calls, ["/v1/chat/completions"] * calls)


def test_compiling_counts_its_requests(server):
    program = adjudge.compile(adjudge.Choose(TYPES, **server.options), CHOOSE_ROWS, learned=False, budget=8)
    assert program.record["lm_calls"] == len(server.paths) == 8
