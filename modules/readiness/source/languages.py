"""The languages that are parsed, by ast-grep's names for them."""

from __future__ import annotations

from typing import NamedTuple

from ast_grep_py import SgNode, SgRoot


class Language(NamedTuple):
    suffixes: str
    """These also name it after a fence."""
    other_names: str = ""
    frames: tuple[str, ...] = ()
    """What a fragment may have been lifted out of. `@` is the fragment."""


_IN_A_CLASS = ("class _ {\n@\n}", "class _ {\n@;\n}", "class _ { void _() {\n@\n} }")
_SCRIPT_FRAMES = ("class _ {\n@\n}", "interface _ {\n@\n}")
LANGUAGES = {
    "go": Language("go", "golang", ("type _ interface {\n@\n}", "type _ struct {\n@\n}", "func _() {\n@\n}")),
    "python": Language("py pyi", "python3", ("@: ...", "def @: ...")),
    "typescript": Language("ts mts cts", "", _SCRIPT_FRAMES),
    "tsx": Language("tsx js jsx mjs cjs", "javascript", _SCRIPT_FRAMES),
    "rust": Language("rs", "", ("@;", "fn @;", "struct _S {\n@\n}", "enum _E {\n@\n}", "fn _f() {\n@\n}")),
    "java": Language("java", "", _IN_A_CLASS),
    "csharp": Language("cs", "c#", _IN_A_CLASS),
    "kotlin": Language("kt kts"),
    "swift": Language("swift", "", ("protocol _ {\n@\n}",)),
    "cpp": Language("c h cc cpp hpp", "c++", ("@;",)),
    "ruby": Language("rb"),
    "php": Language("php", "", ("class _ {\n@\n}",)),
}
LONGEST_FRAGMENT = 5000
"""Longer code is parsed once, as it stands, since a parse with many errors is slow."""
BY_SUFFIX = {suffix: name for name, each in LANGUAGES.items() for suffix in each.suffixes.split()}
BY_NAME = BY_SUFFIX | {
    alias: name for name, each in LANGUAGES.items() for alias in (name, *each.other_names.split())
}


def parse(code: str, language: str) -> SgNode:
    return SgRoot(code.encode(errors="replace").decode(), language).root()


def parse_fragment(code: str, language: str) -> tuple[SgNode, float]:
    """The tree in the frame that fits best, and the share of the fragment that is still in error."""
    tried = []
    for frame in ("@", *(LANGUAGES[language].frames if len(code) <= LONGEST_FRAGMENT else ())):
        root = parse(frame.replace("@", code), language)
        tried.append((root, sum(len(each.text()) for each in root.find_all(kind="ERROR")) / (len(code) or 1)))
        if not tried[-1][1]:
            break
    return min(tried, key=lambda each: each[1])
