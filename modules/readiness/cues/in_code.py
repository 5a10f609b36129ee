"""The names in a task's code blocks and in the signatures that its prose quotes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from ast_grep_py import SgNode

from adjudge.modules.readiness.document import Passage
from adjudge.modules.readiness.source.fragments import Name, names_in
from adjudge.modules.readiness.source.languages import BY_NAME, BY_SUFFIX, LONGEST_FRAGMENT, parse_fragment
from adjudge.runtime.deadline import check_deadline
from adjudge.signatures.readiness import Task

_SUFFIX = re.compile(r"[\w*]\.([a-z]{1,5})\b(?!\.\w|\()")
_SPAN = re.compile(r"`([^`]+)`")
_LIKE_A_SIGNATURE = re.compile(r"[({].* |\) ?(?:->|:)|^\w+\??:? [\w*\[&]")
_UNNAMED, _TRIED = ("", "diff", "patch"), ("go", "python", "typescript", "rust", "java")
_MOST_IN_ERROR, _MOST_SPANS = 0.3, 200


def language_of(task: Task, passages: list[Passage]) -> str:
    votes = Counter(BY_SUFFIX.get(each) for each in _SUFFIX.findall(" ".join([*task.scope, task.body])))
    for passage in passages:
        votes[BY_NAME.get(passage.language or "")] += 5
    return next((name for name, _ in votes.most_common() if name), "")


def parsed_names(passages: list[Passage], language: str) -> Iterator[tuple[Name, Passage]]:
    spans = 0
    for passage in passages:
        check_deadline()
        if passage.language is not None:
            root = _parsed_block(passage, language)
            yield from ((name, passage) for name in (names_in(root) if root else ()))
            continue
        for span in filter(_LIKE_A_SIGNATURE.search, _SPAN.findall(passage.text)):
            if (spans := spans + 1) <= _MOST_SPANS and (root := _best_parse(span, language, 0)):
                yield from ((name, passage) for name in names_in(root))


def _parsed_block(block: Passage, language: str) -> SgNode | None:
    code = block.text
    if block.language in BY_NAME:
        return parse_fragment(code, BY_NAME[block.language or ""])[0]
    if block.language:
        code = "\n".join(line[1:] for line in code.splitlines() if line[:1] == "+" and line[:3] != "+++")
    is_code = block.language in _UNNAMED and re.search(r"[({=:]", code)
    return _best_parse(code, language, _MOST_IN_ERROR) if is_code else None


def _best_parse(code: str, language: str, most_in_error: float) -> SgNode | None:
    tried = []
    for each in [language] if language else _TRIED[: 1 if len(code) > LONGEST_FRAGMENT else None]:
        tried.append(parse_fragment(code, each))
        if not tried[-1][1]:
            break
    root, in_error = min(tried, key=lambda each: each[1])
    return root if in_error <= most_in_error else None
