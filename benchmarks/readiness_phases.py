"""Poll page-long phases with no model: on a complete board, and with each name that they need withheld."""

import json
import statistics
from collections import defaultdict
from pathlib import Path

import adjudge

PHASES = Path(__file__).parent.parent / "data/readiness/phases.jsonl"
readiness, outcomes, seconds = adjudge.Readiness(lm="none"), defaultdict(list), []


def poll(phase, contracts):
    result = readiness(task=phase["task"], board={"contracts": contracts})
    seconds.append(result.seconds)
    return result.value


for phase in map(json.loads, PHASES.read_text(encoding="utf-8").splitlines()):
    for board, others in (("the whole tree", phase["tree"]), ("only what it needs", [])):
        outcomes[board, "complete, and proceeds"].append(
            poll(phase, others + phase["needs"]).decision == "PROCEED"
        )
        for withheld in phase["needs"]:
            rest = [each for each in phase["needs"] if each is not withheld]
            is_named = withheld["name"] in poll(phase, others + rest).missing_info
            kind = "type" if withheld["kind"] in ("type", "interface") else "function"
            outcomes[board, f"a withheld {kind} is named"].append(is_named)
            if kind == "type" and phase["language"] == "go":
                outcomes[board, "a withheld Go type is named"].append(is_named)

for (board, what), each in sorted(outcomes.items()):
    print(f"{board}: {what}: {sum(each)} of {len(each)}, {statistics.mean(each):.0%}")
print(f"A poll: median {statistics.median(seconds) * 1000:.0f} ms, longest {max(seconds) * 1000:.0f} ms")
