"""A tiny routing task, and a scripted model that only gets it right when shown demos."""

import json
import re

from pydantic import BaseModel


class Refund(BaseModel):
    """The customer wants money back."""

    order: str
    amount: float | None = None


class Outage(BaseModel):
    """Something is down."""

    service: str


TYPES = [Refund, Outage]
DECIDE_ROWS = [
    row
    for n in range(20)
    for row in (
        {"context": f"refund order A{n}", "expected": {"type": "Refund", "fields": {"order": f"A{n}"}}},
        {
            "context": f"cannot reach node{n}",
            "expected": {"type": "Outage", "fields": {"service": f"node{n}"}},
        },
    )
]
CHOOSE_ROWS = [{**row, "expected": row["expected"]["type"]} for row in DECIDE_ROWS]
FILL_ROWS = [
    {**row, "type": row["expected"]["type"], "expected": row["expected"]["fields"]} for row in DECIDE_ROWS
]


def context_of(request):
    return json.loads(re.search(r"^Context: (.*)$", request.messages[-1].text, re.MULTILINE)[1])


def expert(request):
    context = context_of(request)
    keys = request.config.response_format["schema"]["properties"]
    if "choice" in keys:
        return {"choice": "Refund" if "refund" in context else "Outage"}
    return {next(iter(keys)): context.split()[-1]}


def learner(request):
    if any(re.search(r"order A\d|node\d", message.text) for message in request.messages[:-1]):
        return expert(request)
    keys = request.config.response_format["schema"]["properties"]
    return {"choice": "Refund"} if "choice" in keys else {next(iter(keys)): "unknown"}


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path
