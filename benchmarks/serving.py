"""Load `adjudge serve` on loopback with BANKING77 texts, from clients on the same machine. Linux only."""

import argparse
import asyncio
import itertools
import json
import os
import random
import re
import subprocess
import sys
import time
from pathlib import Path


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
    median, p99 = (sorted(times)[int(len(times) * share)] * 1000 for share in (0.5, 0.99))
    waits = f"median {median:.0f} ms, p99 {p99:.0f} ms"
    return f"{len(times) / seconds:.0f} a second, {waits}, {len(lost)} lost"


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, metavar="DATA")
parser.add_argument("programs", type=Path, metavar="PROGRAMS", help="as benchmarks/speed.py left them")
parser.add_argument("--released", metavar="RELEASED")
parser.add_argument("--seconds", type=int, default=10)
parser.add_argument("--clients", type=int, default=32)
options = parser.parse_args()
rows = [*map(json.loads, (options.data / "banking77/test.jsonl").read_text().splitlines())]
random.Random(0).shuffle(rows)  # The file is in the order of its labels, which no traffic is.
bodies = itertools.cycle([json.dumps({"context": row["context"]}).encode() for row in rows])
runs = [("today", [], {}), ("today", ["--workers", "2"], {})]
for version, flags, variables in runs + [("released", [], {"PYTHONPATH": options.released})] * bool(
    options.released
):
    target = f"router={options.programs}/banking77-{version}"
    command = [sys.executable, "-P", "-m", "adjudge", "serve", target, "--lm", "none", "--port", "0", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | variables) as server:
        try:
            port = int(server.stderr.readline().rpartition(":")[2])
            asyncio.run(load(port, bodies, 1))
            print(version, *flags, asyncio.run(load(port, bodies, options.seconds)), flush=True)
        finally:
            server.terminate()
