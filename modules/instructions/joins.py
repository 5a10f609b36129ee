"""Where a message about the caller's own operations joins one request to the next."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from adjudge.modules.text import words

JOIN = re.compile(
    r"(?:\s*(?:[,;]|[.!?](?=\s)|\n\s*(?:[-*•]|\d+[.)])?|\s(?=(?:and|then|also|plus|but)\b)))"
    r"(?:[\s,]*\b(?:and|then|also|plus|but|after that|afterwards|finally)\b)*[\s,]*",
    re.IGNORECASE,
)
NEGATED = re.compile(
    r"^\W*(?:(?:please|but|and|oh|actually|just)\W+)*(?:don['’]?t|do not|never|no need to)\b(?! forget)",
    re.IGNORECASE,
)
_STRONG = re.compile(r"[;\n]|\b(then|also|after that|afterwards|finally)\b", re.IGNORECASE)


def join_signs(before: str, join: str, after: str) -> list[str]:
    left, right = ["^", "^", *words(before[-60:])][-2:], [*words(after[:200]), "$", "$", "$"]
    return [
        *("bias", f"strong {bool(_STRONG.search(join)):d}", f"last {left[1]}", f"first {right[0]}"),
        *(f"opens {right[0]} {right[1]}", f"second {right[1]}", f"third {right[2]}"),
        f"short {len(before.split()) < 2:d} {min(len(right) - 3, 3)}",
    ]


def joins_in(text: str) -> Iterator[re.Match[str]]:
    for join in JOIN.finditer(text):
        if join.start() > 0 and join.end() < len(text) and text.count('"', 0, join.start()) % 2 == 0:
            yield join


def split_requests(text: str, weights: Mapping[str, float]) -> list[tuple[int, int]]:
    parts, start = [], 0
    for join in joins_in(text):
        signs = join_signs(text[start : join.start()], join[0], text[join.end() :])
        if sum(weights.get(sign, 0.0) for sign in signs) > 0 or NEGATED.match(text[join.end() :][:100]):
            parts.append((start, join.start()))
            start = join.end()
    return [*parts, (start, len(text))]
