"""Read a tool's output as things, each with a state: from its messages, its JSON or its table."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

from adjudge.modules.finished.tools import TOOLS, State
from adjudge.modules.schema.limits import check_size
from adjudge.runtime.deadline import check_deadline
from adjudge.runtime.errors import InputError
from adjudge.runtime.text import quoted, shorten

_MOST_CHARACTERS, _LONGEST_LINE = 1_000_000, 1000
_STATE_FIELD = re.compile(r"(?:status|state|phase|conclusion|health|result|^st)$")
_NAME_FIELD = re.compile(r"^(?:\w*names?|service|context|ref|headbranch|\w*identifier|jobid|workflow)$")
_TEXT_FIELD = re.compile(r"title|message|description|command|user|label|source|image|desired|previous|target")
_NO_STATE = ("", "True", "False", "None", "null")
_HEDGE = re.compile("^(?:not|no|never|almost|nearly|partly|partially|until|when|once|if|was|soon)$", re.I)
_FRACTION = re.compile(r"(\d{1,9})/(\d{1,9})")
_EXIT = re.compile(r"\bexited \(?(\d{1,3})\b", re.IGNORECASE)
_PAIR = re.compile(r"^\s*([A-Za-z][\w ]*):[ \t]+(\S.*)|(?:^|\s)([A-Za-z]\w*)=(\S+)")
_STATUS_LINE = re.compile(r"(?:HTTP/[\d.]+ (\d{3}).*\n(?:[\w-]+:.*\n?)*\s*)+")
_DATED = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:")
_HEADER = re.compile(r"\s*(?:(?:[A-Z][A-Z\d_()/-]*|\(\w+\))\s+)*[A-Z][A-Z\d_()/-]*\s*|\s*JobID\b.*State\b.*")


def _key(text: str) -> str:
    return re.sub(r"[\s_-]", "", text.lower())


_WORDS = {
    _key(word): State[state.upper()]
    for tool in TOOLS.values()
    for state, words in tool.words.items()
    for word in words.split()
}
_LINES = [
    (State[state.upper()], re.compile(each, re.MULTILINE))
    for tool in TOOLS.values()
    for state, each in tool.lines.items()
]
_COUNTS = [(_key(ready), _key(wanted)) for tool in TOOLS.values() for ready, wanted in tool.counts]


class Thing(NamedTuple):
    state: State
    text: str
    name: str = ""
    is_whole: bool = False
    """It sums up the others, as a run does its jobs."""
    fields: Mapping[str, str] = {}


def worst(states: Iterable[State]) -> State:
    return min(states, key=lambda state: state.value)


def things_in(printed: str) -> list[Thing]:
    text = printed[-_MOST_CHARACTERS:].strip("\n")
    if response := _STATUS_LINE.match(text + "\n"):
        state = (
            State.RUNNING if response[1][0] == "2" else State.BUSY if response[1][0] == "5" else State.UNKNOWN
        )
        if state is not State.RUNNING or not (body := text[response.end() :].strip()):
            return [Thing(state, text, is_whole=True)]
        text = body  # A maintenance page is served with 200 too.
    if (documents := _json_in(text)) is not None:
        found = [thing for each in documents for thing in _from_json(each, is_whole=len(documents) == 1)]
        return found or [each for each in _from_messages(text) if each.is_whole]
    lines = [line[:_LONGEST_LINE] for line in text.split("\n") if re.search(r"\w", line)]
    if text.startswith("---") and lines and lines[0].startswith("|"):  # AWS's table, under its title.
        lines = [re.sub(r"\s*\|+\s*", "\t", line).strip() for line in lines[1:]]
        lines[:1] = [each.upper() for each in lines[:1]]
    if text.startswith("REVISION"):  # Helm's history quotes the messages of old failures.
        return _from_table(lines) or _from_pairs(lines)
    return _from_messages("\n".join(lines)) or _from_table(lines) or _from_pairs(lines) or _from_cells(lines)


def _json_in(text: str) -> list[Any] | None:
    for documents in ([text], text.split("\n")) if text.lstrip().startswith(("{", "[")) else ():
        with contextlib.suppress(ValueError, RecursionError, InputError):
            check_size("the output", parsed := [json.loads(each) for each in documents])
            return parsed
    return None


def _from_json(value: Any, name: str = "", *, is_whole: bool) -> list[Thing]:
    check_deadline()
    if isinstance(value, list):
        if not any(isinstance(each, dict | list) for each in value):
            return _from_cells(["\t".join(map(str, value))]) if is_whole else []
        return [thing for each in value for thing in _from_json(each, is_whole=is_whole and len(value) == 1)]
    if not isinstance(value, dict):
        return []
    fields = {key: str(item) for key, item in value.items() if not isinstance(item, dict | list | None)}
    if fields.keys() - {"Code"} == {"Name"}:  # An EC2 instance's state.
        fields = {"state": fields["Name"]}
    if fields.get("status") in ("True", "False") and "type" in fields:  # A Kubernetes condition.
        holds, state = fields["status"] == "True", _state_of(fields["type"])
        state = State.READY if fields["type"] == "Progressing" and holds else state
        if state is None or (not holds and state is State.FAILED):
            return []
        return [
            Thing(worst([state if holds else State.BUSY, _state_of(fields.get("reason", "")) or state]), "")
        ]
    text = shorten(quoted(value), 5 * _LONGEST_LINE)
    own = _thing(fields, text, name, is_whole)
    inner = [(key, item) for key, item in value.items() if isinstance(item, dict | list)]
    parts = [
        thing._replace(text=text if thing.is_whole else thing.text)
        for key, item in inner
        for thing in _from_json(
            item,
            key if own or not is_whole else "",
            is_whole=is_whole and not own,
        )
    ]
    return [*own, *parts]


def _from_messages(text: str) -> list[Thing]:
    """Of several about one thing, the last counts."""
    found = []
    for state, pattern in _LINES:
        check_deadline()
        found += [(match, state) for match in pattern.finditer(text)]
    latest = {
        match.groupdict().get("name") or "": state
        for match, state in sorted(found, key=lambda each: each[0].start())
    }
    return [Thing(state, name or text, name, not name) for name, state in latest.items()]


def _from_table(lines: list[str]) -> list[Thing]:
    if len(lines) < 2 or not _HEADER.fullmatch(lines[0]):
        return []
    things: list[Thing] = []
    for line in lines[1:]:
        check_deadline()
        # Names and cells may hold single spaces, unless the tool pads with single spaces.
        splits = (
            [re.split(gap, each.strip()) for each in (lines[0], line)]
            for gap in (r"\s*[\t|]\s*|\s{2,}", r"\s+")
        )
        header, cells = next((pair for pair in splits if len(pair[0]) == len(pair[1])), (None, None))
        if "JobID " in lines[0] and len(lines[0].split()) == len(line.split()):
            header, cells = lines[0].split(), line.split()  # Slurm aligns some columns left, and some right.
        if header is None or cells is None:
            starts = [match.start() for match in re.finditer(r"\S+(?: \S+)*", lines[0])]
            header, cells = (
                [each[a:b].strip() for a, b in pairwise([*starts, None])] for each in (lines[0], line)
            )
        if not re.match(r"\s*[\d_]+\.\w", line):  # A step of a Slurm job.
            things += _thing(dict(zip(header, cells, strict=True)), line) or [Thing(State.UNKNOWN, line)]
    return things[::-1] if lines[0].startswith("REVISION") else things  # Lists give the newest first.


def _from_pairs(lines: list[str]) -> list[Thing]:
    fields: dict[str, str] = {}
    for match in (match for line in lines for match in _PAIR.finditer(line)):
        key, value = match[1] or match[3], (match[2] or match[4]).strip()
        if key in fields and _STATE_FIELD.search(_key(key)) and len(lines) > 60:
            return []  # A log, whose lines are about different things.
        fields.setdefault(key, value)
    has_state = any(_STATE_FIELD.search(_key(key)) for key in fields)
    return _thing(fields, "\n".join(lines), is_whole=True) if has_state else []


def _from_cells(lines: list[str]) -> list[Thing]:
    """Output with no header, such as `--output text`. Most of its lines must hold a state."""
    things = []
    for line in lines:
        check_deadline()
        cells = re.split(
            r"\s*[\t|•]\s*|\s{2,}|: " if re.search(r"[\t|•]|: |\S  ", line) else r"\s+", line.strip()
        )
        if line.lower().startswith("error: ") or (len(cells) > 5 and "\t" not in line and "  " not in line):
            continue  # A sentence.
        if any(_HEDGE.search(cell) for cell in cells if cell.isalpha()):
            continue
        known = [cell for cell in cells if _state_of(cell, alone=len(cells) == 1)]
        name = " ".join(
            cell for cell in cells if cell not in known and re.search("[a-z]{2}", cell) and "//" not in cell
        )
        things += _thing({f"{number} status": cell for number, cell in enumerate(known)}, line, name)
    if len(things) > 1 and all(_DATED.match(each.text) for each in things):  # One thing's history.
        return [max(things, key=lambda each: each.text[:19])] if len({t.name for t in things}) == 1 else []
    return things if len(things) > len(lines) / 2 else []


def _state_of(value: str, *, alone: bool = False) -> State | None:
    """Docker's `Up 2 hours (healthy)`, Slurm's `CANCELLED by 7` and `Init:0/1` lead with their state."""
    value = value.strip(" \"'()")
    led = re.match(r"(Up|Exited|Restarting|CANCELLED|Init)(?=[ :])", value)
    if led and re.search(r"\((?:unhealthy|health: starting|Paused)", value):
        return State.BUSY
    is_code = len(value) < 3 or value.isdigit() or value.lower() == "done"
    return (
        _WORDS.get(_key(led[1] if led else value))
        if alone or not is_code or value.lower() in ("ok", "up")
        else None
    )


def _thing(given: Mapping[str, str], text: str, name: str = "", is_whole: bool = False) -> list[Thing]:
    fields = {_key(key): value for key, value in given.items()}
    states = []
    for key, value in fields.items():
        if _STATE_FIELD.search(key) and value.strip('"') not in _NO_STATE and key != "execmainstatus":
            states.append(_state_of(value, alone=True) or State.UNKNOWN)
        elif not (_NAME_FIELD.match(key) or _TEXT_FIELD.search(key)) and (state := _state_of(value)):
            states += [state] if state.value <= State.BUSY.value else []  # Any field may show trouble.
    states += _counted(fields)
    code = fields.get("exitcode") or fields.get("execmainstatus") or "".join(_EXIT.findall(text)[:1])
    if State.STOPPED in states and code:
        states = [State.SUCCEEDED if code == "0" else State.FAILED]
    name = " ".join([name, *(value for key, value in fields.items() if _NAME_FIELD.match(key))]).strip()
    return [Thing(worst(states), text, name, is_whole, fields)] if states else []


def _counted(fields: Mapping[str, str]) -> list[State]:
    if _state_of(fields.get("status", "")) is State.SUCCEEDED:
        return []  # A pod that has ended has no container that is ready.
    pairs = [
        (fields[ready], fields[wanted]) for ready, wanted in _COUNTS if ready in fields and wanted in fields
    ]
    for key in ("ready", "replicas", "completions"):
        pairs += _FRACTION.findall(fields.get(key, ""))[:1]
    states = [
        State.BUSY if ready != wanted else State.GONE if wanted == "0" else State.READY
        for ready, wanted in pairs
    ]
    return states + {"True": [State.READY], "False": [State.BUSY]}.get(fields.get("ready", ""), [])
