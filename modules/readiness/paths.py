"""Whether two files, folders or globs can name the same file."""

from __future__ import annotations

import functools
import posixpath
import re
from fnmatch import fnmatchcase
from string import printable

from adjudge.modules.readiness.globs import State, Tokens, automaton, meet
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


def is_wide(path: str) -> bool:
    """A glob, or the whole tree."""
    return is_glob(path) or path in (".", "")


def fixed_folder(path: str) -> str:
    """The part that every file under this path starts with."""
    magic = _MAGIC.search(path)
    return "" if path == "." else path[: magic.start()].rpartition("/")[0] if magic else path


def overlap(first: str, second: str) -> bool:
    """Both are normal paths. A folder stands for everything in it."""
    if first.startswith(f"{second}/") or second.startswith(f"{first}/"):
        return True
    if not (is_wide(first) or is_wide(second)):
        return first == second
    return meet(_patterns(first), _patterns(second), _segments_meet)


@functools.lru_cache(maxsize=4096)
def _patterns(path: str) -> State:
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
    return automaton(patterns, "**")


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


def _is_a_file(path: str) -> bool:
    """Otherwise `a/b.py`, taken for a folder, would hold a match for `**/*.go`. In doubt it is a folder."""
    return _FILE.search(path) is not None


def _segments_meet(these: Tokens, those: Tokens) -> bool:
    if not these.isdisjoint(those):
        return True
    return any(map(is_glob, these | those)) and meet(_spellings(these), _spellings(those), _characters_meet)


@functools.lru_cache(maxsize=4096)
def _spellings(segments: Tokens) -> State:
    patterns = [["*" if each[0] == "*" else each for each in _PIECE.findall(one)] for one in segments]
    # Brackets are also plain characters, as in app/[id]/page.tsx.
    plain = [[f"[{each}]" if each in "*?[" else each for each in one] for one in segments if "[" in one]
    return automaton([*patterns, *plain], "*")


@functools.lru_cache(maxsize=4096)
def _characters_meet(these: Tokens, those: Tokens) -> bool:
    if not any(len(each) > 1 or each == "?" for each in these | those):
        return not these.isdisjoint(those)
    return any(
        all(any(fnmatchcase(each, piece) for piece in side) for side in (these, those))
        for each in "".join([*these, *those, printable])
    )
