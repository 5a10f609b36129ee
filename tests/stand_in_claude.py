"""Stands in for `claude`: its print-mode flags, and its JSON result. Scripted by files beside it."""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

parser = argparse.ArgumentParser()
for flag in ("-p", "--strict-mcp-config", "--no-session-persistence"):
    parser.add_argument(flag, action="store_true", required=True)
parser.add_argument("--output-format", choices=["json"], required=True)
parser.add_argument("--tools", choices=[""], required=True)
parser.add_argument("--json-schema", type=json.loads, required=True)
parser.add_argument("--system-prompt")
parser.add_argument("--model")
folder = Path(sys.argv[0]).parent
if not (folder / "old").exists():
    parser.add_argument("--safe-mode", action="store_true")
options, unknown = parser.parse_known_args()
if unknown:
    sys.exit(f"error: unknown option '{unknown[0]}'")
if os.environ.get("CLAUDECODE") == "1":
    sys.exit("Error: this is inside another session.")
with (folder / "calls").open("a") as calls:
    print(json.dumps({**vars(options), "prompt": sys.stdin.read(), "files": os.listdir()}), file=calls)
script = json.loads((folder / "script").read_text())
reply = script[min(len((folder / "calls").read_text().splitlines()), len(script)) - 1]
if reply == "hang":
    (folder / "child").write_text(str(subprocess.Popen(["sleep", "60"]).pid))
    time.sleep(60)
result = {"type": "result", "subtype": "success", "is_error": False, "result": "", "total_cost_usd": 0.002}
result["usage"] = {"input_tokens": 40, "cache_read_input_tokens": 60, "output_tokens": 10}
result.update(reply.get("printed", {"structured_output": reply}))
if result["subtype"] != "success":  # Only a success has a `result`.
    del result["result"]
    result.setdefault("errors", [])
print(json.dumps(result))
sys.exit(result["is_error"])
