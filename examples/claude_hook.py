"""A Claude Code hook: poll whether a subagent's task can start. Exit code 2 blocks it, and says why."""

import json
import sys

import adjudge

event = json.load(sys.stdin)
board = adjudge.board(event["cwd"], private=True)
result = adjudge.Readiness(lm="none")(task=event["tool_input"]["prompt"], board=board)
# A fallback is only a guess, and should not stop an agent's work.
if result.source in ("rule", "learned") and result.value.decision != "PROCEED":
    print(f"This task cannot start yet. {result.value.reason}", file=sys.stderr)
    sys.exit(2)
