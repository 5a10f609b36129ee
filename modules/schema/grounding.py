"""Drop the optional values that a small model made up.

A small model tends to fill every field that it is shown, and repeats itself when corrected. So for
the local model, an optional value needs some sign in the context.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from adjudge.runtime.json_schema import Schema, branches, closed_values
from adjudge.runtime.text import quoted, text_of, words

_STEM = 4
_DEMOS_TO_SHOW_COPYING = 3
_NUMBER = re.compile(
    r"\d|\b(zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|twenty|thirty|forty"
    r"|fifty|sixty|seventy|eighty|ninety|hundred|thousand|million|dozen|half|once|twice|single|couple"
    r"|first|second|third|hour|minute|day|week|month|year)",
    re.IGNORECASE,
)
_DIGITS = re.compile(r"\d+(?:[.,]\d+)*")


def _stems(text: str) -> set[str]:
    return {word[:_STEM] for word in words(text)}


class Grounding:
    def __init__(self, schema: Schema, stated: str, demos: Sequence[Mapping[str, Any]]) -> None:
        self._root, self._stated, self._demos = schema, stated, demos

    def trim(self, written: dict[str, Any]) -> dict[str, Any]:
        if self._text_is_copied():
            written = self._only_copies(written)
        return self._trim(written, self._root, _leaves(written))  # type: ignore[no-any-return]

    def supports(self, key: str, written: dict[str, Any]) -> bool:
        """Whether a required value has a sign too. Text may be a code for words, such as a ticker."""
        field = self._root.get("properties", {}).get(key)

        def has_sign(value: Any) -> bool:
            if isinstance(value, str) and (value.isupper() or closed_values(field, self._root)):
                return value.isupper() or bool(_stems(value) & _stems(self._stated))
            return self._has_sign(key, value, field, _leaves(written))

        value = written[key]
        if isinstance(value, list) and value and all(isinstance(item, str) for item in value):
            return any(map(has_sign, value)) or "enum" in quoted(field)
        return field is None or has_sign(value)

    def _trim(self, value: Any, schema: Any, everything: list[Any]) -> Any:
        shapes = branches(schema, self._root)
        if isinstance(value, list):
            items: Any = next((shape["items"] for shape in shapes if "items" in shape), {})
            return [self._trim(item, items, everything) for item in value]
        objects = [shape for shape in shapes if "properties" in shape]
        if not isinstance(value, dict) or len(objects) != 1:
            return value
        fields, required = objects[0]["properties"], objects[0].get("required", ())
        return {
            key: self._trim(item, fields.get(key), everything)
            for key, item in value.items()
            if key in required or key not in fields or self._has_sign(key, item, fields[key], everything)
        }

    def _has_sign(self, key: str, value: Any, field: Schema, everything: list[Any]) -> bool:
        stems = _stems(self._stated)
        if isinstance(value, list | dict):
            return bool(stems & _stems(" ".join(map(text_of, _leaves(value)))))
        if isinstance(value, bool) or (isinstance(value, str) and closed_values(field, self._root)):
            return True
        if isinstance(value, int | float):
            return self._number_has_sign(value, everything)
        if any("format" in shape for shape in branches(field, self._root)):
            return bool(stems & _stems(str(value))) or bool(_NUMBER.search(self._stated))
        reworded = any(
            key in demo["filled"] and not _is_copy(demo["filled"][key], demo) for demo in self._demos
        )
        return reworded or bool(stems & _stems(str(value)))

    def _number_has_sign(self, value: float, everything: list[Any]) -> bool:
        """The number is in the context, or could be converted from one that no other field took."""
        taken = {found for item in everything if item is not value for found in _DIGITS.findall(str(item))}
        mentioned = set(_DIGITS.findall(self._stated))
        if f"{abs(value):g}" in mentioned or mentioned - taken:
            return True
        return bool(_NUMBER.search(_DIGITS.sub("", self._stated)))

    def _text_is_copied(self) -> bool:
        texts = [
            (value, demo)
            for demo in self._demos
            for value in demo["filled"].values()
            if isinstance(value, str)
        ]
        return (
            len(self._demos) >= _DEMOS_TO_SHOW_COPYING
            and bool(texts)
            and all(_is_copy(*pair) for pair in texts)
        )

    def _only_copies(self, written: dict[str, Any]) -> dict[str, Any]:
        """Where the demos only ever copy, a text takes the context's own spelling, or is no answer."""
        kept = {}
        for key, value in written.items():
            field = self._root.get("properties", {}).get(key, {})
            is_free_text = all(
                not {"enum", "const", "format", "pattern"} & s.keys() for s in branches(field, self._root)
            )
            if not isinstance(value, str) or not is_free_text or value in self._stated:
                kept[key] = value
            elif found := re.search(re.escape(value), self._stated, re.IGNORECASE):
                kept[key] = found[0]
            elif key in self._root.get("required", ()):
                kept[key] = value
        return kept


def _is_copy(value: Any, demo: Mapping[str, Any]) -> bool:
    return str(value) in text_of(demo["context"])


def _leaves(value: Any) -> list[Any]:
    if isinstance(value, list | dict):
        return [
            leaf for item in (value.values() if isinstance(value, dict) else value) for leaf in _leaves(item)
        ]
    return [value]
