"""Whether two files, folders or globs can name the same file."""

from __future__ import annotations

import functools
import posixpath
import re
from fnmatch import fnmatchcase

from adjudge.runtime.errors import InputError

_MAGIC = re.compile(r"[*?\[{]|\.\.\.$")
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_MOST_ALTERNATIVES = 256
_MOST_SEGMENTS = 100


def normal_path(path: str) -> str:
    return posixpath.normpath(path.strip().replace("\\", "/")).lstrip("/")


def is_glob(path: str) -> bool:
    return _MAGIC.search(path) is not None


def fixed_folder(path: str) -> str:
    """The part that every file under this path starts with."""
    magic = _MAGIC.search(path)
    return "" if path == "." else path[: magic.start()].rpartition("/")[0] if magic else path


def overlap(first: str, second: str) -> bool:
    """Both are normal paths. A folder stands for everything in it."""
    if first.startswith(f"{second}/") or second.startswith(f"{first}/"):
        return True
    return any(_meet(one, other) for one in _patterns(first) for other in _patterns(second))


@functools.lru_cache(maxsize=4096)
def _patterns(path: str) -> tuple[tuple[str, ...], ...]:
    if path.count("/") > _MOST_SEGMENTS:
        raise InputError(f"the path {path[:80]!r} has more than {_MOST_SEGMENTS} parts")
    patterns = []
    for plain in _expand(path):
        segments = (
            [] if plain in (".", "...") else plain.removesuffix("/...").split("/")
        )  # Go writes ** as ...
        if len(segments) == 1 and segments[0].startswith("*."):
            segments.insert(0, "**")  # As in .gitignore, *.go is any Go file.
        is_file = bool(segments) and re.search(r"[*?].*\.\w+$", segments[-1])
        patterns.append((*segments, *([] if is_file else ["**"])))
    return tuple(patterns)


def _expand(path: str) -> list[str]:
    done, pending = [], [path]
    while pending:
        each = pending.pop()
        if braces := _BRACES.search(each):
            pending += [each[: braces.start()] + part + each[braces.end() :] for part in braces[1].split(",")]
        else:
            done.append(each)
        if len(done) + len(pending) > _MOST_ALTERNATIVES:
            raise InputError(f"the glob {path[:80]!r} has more than {_MOST_ALTERNATIVES} alternatives")
    return done


def _meet(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    first, second = _without_children_of_a_file(first), _without_children_of_a_file(second)

    @functools.cache
    def meet(i: int, j: int) -> bool:
        one, other = first[i : i + 1], second[j : j + 1]
        if one == ("**",):
            return meet(i + 1, j) or (bool(other) and meet(i, j + 1))
        if other == ("**",):
            return meet(i, j + 1) or (bool(one) and meet(i + 1, j))
        if not one or not other:
            return one == other
        return _segments_meet(one[0], other[0]) and meet(i + 1, j + 1)

    return meet(0, 0)


def _without_children_of_a_file(pattern: tuple[str, ...]) -> tuple[str, ...]:
    """Otherwise `a/b.py`, taken for a folder, would hold a match for `**/*.go`."""
    named_like_a_file = len(pattern) > 1 and re.search(r"\w\.[a-z][a-z0-9]{0,9}$|file$", pattern[-2])
    return pattern[:-1] if pattern[-1] == "**" and named_like_a_file else pattern


def _segments_meet(one: str, other: str) -> bool:
    if one == other:  # Brackets are also plain characters, as in app/[id]/page.tsx.
        return True
    if not ("*" in one and "*" in other):
        return fnmatchcase(one, other) or fnmatchcase(other, one)
    (head, *_, tail), (other_head, *_, other_tail) = (re.split(r"[*?\[\]]", each) for each in (one, other))
    heads_agree = head.startswith(other_head) or other_head.startswith(head)
    return heads_agree and (tail.endswith(other_tail) or other_tail.endswith(tail))
