"""Operations as text, and back."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from adjudge.modules.core.replies import STRICT_JSON
from adjudge.runtime.errors import InputError
from adjudge.runtime.text import quoted, shorten
from adjudge.signatures.instructions import Operation

_FORMS = {
    "create_card": "create card {title}[ in column {column}][ with description {description}]",
    "move_card": "move card {card_id} to column {column}",
    "archive_matching": "archive cards matching {pattern}",
    "archive_card": "archive card {card_id}",
    "update_card": "update card {card_id}[ title {title}][ description {description}]",
    "rename_board": "rename board to {name}",
    "describe_board": "update board description {description}",
    "archive_board": "archive board",
    "unarchive_board": "unarchive board",
    "move_column": "move column {column} to position {position}",
}
# A backslash escapes only before a quote, so that a typed path stays as it is.
_DOUBLE = r'"(?:(?:\\\\)*+\\"|\\++|[^"\\])*+"'
_SINGLE = (
    r"'(?:(?:\\\\)*+\\'|\\++|[^'\\]|(?<=\w)'(?=\w)|(?<=s)'(?= (?!in column|with descr|to posi"
    r"|descr|and |then )\w))*+'"
)
_TEXT = f"{_DOUBLE}|{_SINGLE}"
_BARE_ID = r"""[^\s"';]+"""
_SLOTS = {"card_id": f"{_TEXT}|{_BARE_ID}", "position": r"-?[0-9]{1,9}"}
_END = re.compile(r"[ \t]*(?:[;\r\n][\s;]*|\Z)")
_NAME = re.compile(r"[\w.\-/:]+")

Scanner = Callable[[str, int], tuple[Operation, int] | None]


def _pattern(form: str) -> re.Pattern[str]:
    spaced = form.replace("[", "(?:").replace("]", ")?").replace(" ", r"[ \t]+")
    return re.compile(re.sub(r"{(\w+)}", lambda m: f"(?P<{m[1]}>{_SLOTS.get(m[1], _TEXT)})", spaced), re.I)


_PATTERNS = {name: _pattern(form) for name, form in _FORMS.items()}


def _quote(text: str) -> str:
    return '"' + re.sub(r'(?<!\\)(\\*+)("|\Z)', lambda m: m[1] * 2 + (m[2] and '\\"'), text) + '"'


def _unquote(text: str) -> str:
    if text[0] not in "\"'":
        return text
    return re.sub(rf"(?<!\\)(\\++)(?={text[0]}|\Z)", lambda m: m[1][: len(m[1]) // 2], text[1:-1])


def _written(name: str, value: Any) -> str:
    is_bare = name == "position" or (name == "card_id" and re.fullmatch(_BARE_ID, str(value)))
    return str(value) if is_bare else _quote(str(value))


def render_instruction(operation: Operation | Mapping[str, Any]) -> str:
    """A board operation in the grammar, and any other as `name(field=JSON, ...)`."""
    operation = Operation.model_validate(operation)
    form = _FORMS.get(operation.type)
    if form is not None:
        kept = re.sub(r"\[([^{]*{(\w+)})]", lambda m: m[1] * (m[2] in operation.fields), form)
        if set(re.findall(r"{(\w+)}", kept)) == operation.fields.keys():
            return kept.format_map({name: _written(name, v) for name, v in operation.fields.items()})
    return render_call(operation)


def render_call(operation: Operation) -> str:
    def name(text: str) -> str:
        return text if _NAME.fullmatch(text) else quoted(text)

    fields = (f"{name(k)}={json.dumps(v, ensure_ascii=False)}" for k, v in operation.fields.items())
    return f"{name(operation.type)}({', '.join(fields)})"


def parse_instruction(text: str) -> Operation:
    """The inverse of `render_instruction`. IDs and columns are not checked against any board."""
    found = parse_all(text, scan_board_form) or parse_all(text, scan_call)
    if len(found) != 1:
        raise InputError(f"{shorten(quoted(text))} is not one instruction in the grammar")
    return found[0]


def parse_all(text: str, scan: Scanner) -> list[Operation]:
    """Instructions on lines of their own or between semicolons. Nothing, unless that is the whole text."""
    text, position, found = text.strip(), 0, []
    while position < len(text):
        scanned = scan(text, position)
        if scanned is None or not (end := _END.match(text, scanned[1])):
            return []
        found.append(scanned[0])
        position = end.end()
    return found


def scan_board_form(text: str, position: int) -> tuple[Operation, int] | None:
    for name, pattern in _PATTERNS.items():
        if match := pattern.match(text, position):
            given = {key: value for key, value in match.groupdict().items() if value is not None}
            fields = {k: int(v) if k == "position" else _unquote(v) for k, v in given.items()}
            return Operation(type=name, fields=fields), match.end()
    return None


_KEY = rf'({_NAME.pattern}|"(?:[^"\\]|\\.)*+")'
_OPENING, _FIELD, _CLOSING = (
    re.compile(rf"{_KEY}\("),
    re.compile(rf"\s*,?\s*{_KEY}\s*=\s*"),
    re.compile(r"\s*\)"),
)


def scan_call(text: str, position: int) -> tuple[Operation, int] | None:
    def name(written: str) -> Any:
        return json.loads(written) if written[0] == '"' else written

    if not (opening := _OPENING.match(text, position)):
        return None
    fields, position = {}, opening.end()
    try:
        while field := _FIELD.match(text, position):
            if name(field[1]) in fields:
                return None
            fields[name(field[1])], position = STRICT_JSON.raw_decode(text, field.end())
        closing = _CLOSING.match(text, position)
        return (Operation(type=name(opening[1]), fields=fields), closing.end()) if closing else None
    except (ValueError, RecursionError):
        return None
