"""The time that each library adds to one model call, against an instant server in another process."""

import json
import multiprocessing
import statistics
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from peer_setups import LM_PEERS, Task

import adjudge


class Instant(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm, wbufsize = "HTTP/1.1", True, -1

    def do_POST(self):
        key = "choice" if b'"choice"' in self.rfile.read(int(self.headers["Content-Length"])) else "answer"
        message = {"role": "assistant", "content": json.dumps({key: "refund"})}
        reply = {"id": "r", "object": "chat.completion", "created": 1, "model": "m"}
        reply["choices"] = [{"index": 0, "message": message, "finish_reason": "stop"}]
        reply["usage"] = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body := json.dumps(reply).encode())))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


server = ThreadingHTTPServer(("127.0.0.1", 0), Instant)
multiprocessing.get_context("fork").Process(target=server.serve_forever, daemon=True).start()
types = {name: {} for name in ("refund", "outage", "login", "billing", "other")}
rows = [{"context": f"an example about {name}", "expected": name} for name in types]
task = Task(types, rows, f"http://127.0.0.1:{server.server_port}/v1")
program = adjudge.compile(adjudge.Choose(types, lm="none"), rows, optimizer="labeled", progress=False)
program.configure(lm="openai/m", api_base=task.url)
answers = {
    "adjudge": lambda text: program(context=text).value,
    **{n: make(task) for n, make in LM_PEERS.items()},
}
times = {name: [] for name in answers}
for turn in range(520):
    for name, answer in answers.items():
        started = time.perf_counter()
        assert answer(f"charged twice {turn}") == "refund"
        times[name].append((time.perf_counter() - started) * 1000)
for name, taken in times.items():
    print(f"{name}: {statistics.median(taken[20:]):.2f} ms")
