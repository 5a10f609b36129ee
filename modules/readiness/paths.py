"""Whether two files, folders or globs can name the same file."""

from __future__ import annotations

import functools
import posixpath
import re
from fnmatch import fnmatchcase
from string import printable

from adjudge.runtime.errors import InputError

_MAGIC = re.compile(r"[*?\[{]|\.\.\.$")
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_PIECE = re.compile(r"\*+|\[!?[^\]]+\]|.", re.DOTALL)
_FILE = re.compile(
    r"[*?][^/]*\.[a-z]\w*$|(?:^|/)(?:(?:Make|Docker|Container|Gem|Rake|Proc|Jenkins|Just)file|LICENSE|README)$"
    r"|\.(?:go|mod|sum|pyi?|ipynb|[cm]?[jt]sx?|vue|svelte|rs|java|kts?|scala|cs|csproj|sln|swift|rb|erb|php|exs?"
    r"|[ch](?:pp)?|cc|lua|dart|sh|ps1|sql|proto|graphql|tf|gradle|json|jsonl|ya?ml|toml|ini|cfg|lock|xml|html?"
    r"|s?css|less|mdx?|rst|txt|csv|svg|png|jpe?g|gif|ico|pdf|tmpl|properties|gitignore|dockerignore)$"
)
_MOST_ALTERNATIVES = 256
_MOST_SEGMENTS = 100


def normal_path(path: str) -> str:
    written = path.strip().replace("\\", "/")
    normal = posixpath.normpath(written).lstrip("/")
    return f"{normal}/**" if written.endswith("/") and _is_a_file(normal) else normal  # As in chart.js/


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
        if segments and segments[-1].startswith("**."):
            segments[-1:] = ["**", segments[-1][1:]]
        patterns.append((*segments, *([] if segments and _is_a_file(segments[-1]) else ["**"])))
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


def _is_a_file(path: str) -> bool:
    """Otherwise `a/b.py`, taken for a folder, would hold a match for `**/*.go`. In doubt it is a folder."""
    return _FILE.search(path) is not None


def _segments_meet(one: str, other: str) -> bool:
    # Brackets are also plain characters, as in app/[id]/page.tsx.
    if one == other or fnmatchcase(one, other) or fnmatchcase(other, one):
        return True
    if not (is_glob(one) and is_glob(other)):
        return False
    first, second = ([*_PIECE.findall(each), ""] for each in (one, other))
    reached, pending = {(0, 0)}, [(0, 0)]
    while pending:
        i, j = pending.pop()
        stars = first[i].startswith("*"), second[j].startswith("*")
        steps = {(i + 1, j)} if first[i] and any(stars) else set()
        steps |= {(i, j + 1)} if second[j] and any(stars) else set()
        if first[i] and second[j] and not any(stars) and _share_a_character(first[i], second[j]):
            steps.add((i + 1, j + 1))
        pending += steps - reached
        reached |= steps
    return (len(first) - 1, len(second) - 1) in reached


def _share_a_character(one: str, other: str) -> bool:
    return any(fnmatchcase(each, one) and fnmatchcase(each, other) for each in f"{one}{other}{printable}")
