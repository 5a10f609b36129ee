"""Load `adjudge serve` on loopback with BANKING77 texts, from clients on the same machine. Linux only."""

import argparse
import asyncio
import itertools
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import adjudge
from adjudge.runtime.encoder.encoder import DEFAULT_ENCODER, shared_encoder


async def client(port: int, bodies, ends: float, times: list[float], lost: list[bytes]) -> None:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    while (started := time.perf_counter()) < ends:
        body = next(bodies)
        writer.write(
            b"POST /v1/decisions/router HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s"
            % (len(body), body)
        )
        head = await reader.readuntil(b"\r\n\r\n")
        reply = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
        times.append(time.perf_counter() - started)
        if not head.startswith(b"HTTP/1.1 200") or b'"value": null' in reply:
            lost.append(reply)
    writer.close()


async def load(port: int, bodies, seconds: float) -> str:
    times, lost, ends = [], [], time.perf_counter() + seconds
    await asyncio.gather(*(client(port, bodies, ends, times, lost) for _ in range(options.clients)))
    p99 = sorted(times)[int(len(times) * 0.99)]
    return f"{len(times) / seconds:.0f} a second, p99 {p99 * 1000:.0f} ms, {len(lost)} lost"


def bare_rate(texts: list[str]) -> float:
    """The encoder alone on every core, which no server can pass. A shared machine's speed drifts."""
    encoder, started = shared_encoder(DEFAULT_ENCODER), time.perf_counter()
    return len(list(encoder.encode_many(texts))) / (time.perf_counter() - started)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("--minutes", type=int, default=10)
parser.add_argument("--clients", type=int, default=32)
options = parser.parse_args()
rows = map(json.loads, (options.data / "banking77/test.jsonl").read_text().splitlines())
texts = [row["context"] for row in rows]
bodies = itertools.cycle([json.dumps({"context": text}).encode() for text in texts])
with tempfile.TemporaryDirectory() as folder:
    adjudge.compile(adjudge.Choose(lm="none"), options.data / "banking77", progress=False).save(folder)
    command = [sys.executable, "-m", "adjudge", "serve", f"router={folder}", "--lm", "none", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = int(server.stderr.readline().rpartition(":")[2])
            for minute in range(1, options.minutes + 1):
                figures = asyncio.run(load(port, bodies, 60))
                memory = (
                    int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[1]) >> 10
                )
                bare = bare_rate(texts[::6])
                print(f"minute {minute}: {figures}, {memory} MB; bare encoder {bare:.0f}", flush=True)
        finally:
            server.terminate()
