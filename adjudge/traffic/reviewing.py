"""A terminal loop in which a person confirms or corrects logged decisions."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from adjudge.modules.choose import NONE_LABEL, Choose
from adjudge.modules.core.decision import Decision
from adjudge.modules.core.values import labelled
from adjudge.modules.schema.names import match_name
from adjudge.modules.storage.log import Entry
from adjudge.runtime.errors import InputError
from adjudge.runtime.text import quoted, shorten
from adjudge.traffic.labelled import LabelledFile
from adjudge.traffic.ordering import Order

HELP = (
    "Enter confirms. Or type the right answer (a label, or JSON), /s to skip, /t for the types, /q to quit."
)
_SHOWN_CHARACTERS = 3000
_TRUTH = {"true": True, "yes": True, "y": True, "false": False, "no": False, "n": False}


class Review:
    def __init__(self, decision: Decision[Any] | None, entries: Sequence[Entry], out: LabelledFile) -> None:
        """`decision` checks corrections. Without one, only the labels in the log are known."""
        self._decision, self._out = decision, out
        self._labels = sorted(
            {value for entry in entries if isinstance(value := entry["result"].get("value"), str)}
        )

    def run(self, waiting: Order, picked: str) -> int:
        """Return how many rows were saved."""
        saved = 0
        print(f"{len(waiting):,} to review. {HELP}")
        for number, entry in enumerate(waiting, 1):
            if taught := self._out.get(entry["inputs"]):  # It is the teacher's label that is being checked.
                by = f"{taught['labelled_by']}; the logged answer was {quoted(entry['result'].get('value'))}"
                entry = {**entry, "result": {"value": taught["expected"], "source": by}}
            _show(entry, f"{number} of {len(waiting)}")
            try:
                label = self._ask(entry)
            except (EOFError, KeyboardInterrupt):
                break
            if label:
                # A teacher's row came from traffic as it is, and stays fit to certify once it is corrected.
                earlier = self._out.get(entry["inputs"])
                how = {"picked": picked} if earlier is None or earlier.get("picked") else {}
                self._out.put({**entry["inputs"], "expected": label[0], "labelled_by": "person", **how})
                saved += 1
        return saved

    def _ask(self, entry: Entry) -> list[Any]:
        """The label, or nothing to skip."""
        while True:
            typed = input("> ").strip()
            if typed == "/q":
                raise EOFError
            if typed == "/s":
                return []
            try:
                if typed.startswith("/"):
                    print(_safe(", ".join(self._names(entry))) if typed == "/t" else HELP)
                elif typed:
                    return [self._corrected(entry, typed)]
                elif entry["result"].get("source") is None:
                    print("There is no answer to confirm.")
                else:
                    return [entry["result"]["value"]]
            except InputError as error:
                shape = entry["result"].get("value")
                print(
                    _safe(
                        str(error)
                        + (f" Type JSON like {shorten(quoted(shape))}" if isinstance(shape, dict) else "")
                    )
                )

    def _names(self, entry: Entry) -> list[str]:
        return list(entry["inputs"].get("types") or getattr(self._decision, "types", None) or self._labels)

    def _corrected(self, entry: Entry, typed: str) -> Any:
        names, label = self._names(entry), _read(typed)
        is_bool = isinstance(entry["result"].get("value"), bool)
        if is_bool and (label := _TRUTH.get(typed.strip('"').lower())) is None:
            raise InputError("The answer is true or false.")
        if not typed.startswith(("{", "[", '"')) and label is not None and names:
            label = match_name(typed, names) or typed
        decision = self._decision
        if decision is not None and (
            not isinstance(decision, Choose) or decision.types or "types" in entry["inputs"]
        ):
            return labelled(decision, {**entry["inputs"], "expected": label})[1]
        if isinstance(label, str) and label not in names:
            if not typed.startswith('"'):
                raise InputError(
                    f"No logged answer is {quoted(label)}. If it is a new label, put it in double quotes."
                )
            self._labels.append(label)
        return label


def _read(typed: str) -> Any:
    try:
        return None if typed == NONE_LABEL else json.loads(typed)
    except ValueError as error:
        if typed.startswith(("{", "[")):
            raise InputError(f"That is not valid JSON: {error}") from None
        return typed


def _show(entry: Entry, progress: str) -> None:
    result = entry["result"]
    confidence = "" if result.get("confidence") is None else f", {result['confidence']:.0%} sure"
    print(_safe(f"\n[{progress}] {result.get('source') or 'no answer'}{confidence}"))
    lines = {name: value for name, value in entry["inputs"].items() if name != "types"}
    for name, value in {**lines, "error": result.get("error")}.items():
        if value is not None:
            print(
                _safe(
                    f"  {name}: "
                    f"{shorten(value if isinstance(value, str) else quoted(value), _SHOWN_CHARACTERS)}"
                )
            )
    if result.get("source"):
        print(_safe(f"  answer: {quoted(result['value'])}"))
    if other := entry.get("other"):
        print(_safe(f"  the {other['by']} said: {quoted(other['value'])}"))


def _safe(text: str) -> str:
    """Traffic is strangers' text, and must neither steer the terminal nor pose as a line of ours."""
    opening, text = text[:1] * (text[:1] == "\n"), text.removeprefix("\n")
    return opening + "".join(c if c.isprintable() else "\n    | " if c == "\n" else " " for c in text)
