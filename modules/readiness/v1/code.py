"""Which names a code block defines and which it uses, in any mainstream language.

Blocks in tasks are fragments that no parser accepts, so this goes by the shapes that languages share.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from adjudge.modules.readiness.cues.libraries import PACKAGES, word_set

_NOT_CODE = word_set("""
    json yaml yml toml ini sh bash shell console text txt log sql html xml css csv http md
""")
_STRINGS = r'"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n<>&])*\'|`[^`\n]*`'
_NOISE = re.compile(
    rf'"""[\s\S]*?"""|{_STRINGS}|//.*|/\*[\s\S]{{0,2000}}?\*/|(?<![\w$])#.*|@[\w.]+|^[ \t]*\[[A-Z].*\]$', re.M
)
_DEFINITIONS = re.compile(
    r"\b(?:class|interface|enum|trait|protocol|record|object|module|actor|typealias|typename|union"
    r"|namespace|type|def|fn|fun"
    r"|function|let|var|val|package|mod)\s+(?:(?:class|struct|mut)\s+|self\.|<[^>\n]*>\s*)?(?:\w+\.)?(\w+)"
    r"|\bconst\s+(\w+)\s*(?:=|:\s*\w)"
    r"|\bstruct\s+(\w+)\s*[{<(:;]"
    r"|\bfunc\s+(?:\([^)\n]*\)\s*)?(\w+)"
    r"|^[ \t]*\}\s*(\w+);|\btypedef\b[^;{\n]*?(\w+);|\btypedef\b[^\n]*?\}\s*(\w+);|\busing\s+(\w+)\s*="
    r"|^[ \t]*(?!return\b|new\b|await\b|else\b|throw\b|if\b|yield\b)(?:[\w<>\[\],?:*&.]+[ \t]+){1,8}[*&]?"
    r"(\w+)(?:<\w+>)?[ \t]*(?:\(|\{ get|=>)"
    r"|^[ \t]*(\w+)\??[ \t]*(?::(?!:)|=(?!=)|\([^()\n]*\)[ \t]*[:{])"
    r"|[(,]\s*(\w+)\??\s*:(?!:)",
    re.M,
)
_GO_MEMBERS = re.compile(r"\b(?:struct|interface)\s*\{([^{}]*)\}|\b(?:const|var)\s*\(([^()]*)\)")
_ENUM_BODY = re.compile(r"\benum\b[^{;]{0,200}\{((?:[^{}]|\{[^{}]*\})*)\}")
_PARAMETER_NAME = re.compile(r"\b[\w>\]?]+[ \t]+[*&]?([A-Za-z_]\w*)\s*(?=[,)=;])")
_IMPORT = re.compile(r"^[ \t]*(?:import|from|use|using|require)\b(?:[^\n{(]*[{(][^})]{0,1000}+[})])?.*", re.M)
_OWN_IMPORT = re.compile(r"""['"](?:\.|@/|~/)|\bfrom\s+\.|\buse\s+(?:crate|super|App)\b""")
_USE = re.compile(r"(?<![\w$])((?:[A-Za-z_]\w*(?:\.|::|\\))*)([A-Za-z_]\w*)(!?[ \t]*\()?")
_KEYWORDS = word_set("""
    if for while switch catch return func function fn match super this self make len append cap new delete
    panic when with using lock foreach typeof nameof await async init constructor get set assert require
    defer go in not and or elif print println min max abs round copy close string int float byte bool
    import array list
""")


def is_source(language: str) -> bool:
    return language not in _NOT_CODE


def names_in(code: str, language: str) -> Iterator[tuple[str, set[str]]]:
    """Each name that could be a contract, with cues to its role."""
    if language in ("diff", "patch"):
        code = "\n".join(line[1:] for line in code.splitlines() if line[:1] == "+" and line[:3] != "+++")
    for statement in _IMPORT.findall(code):
        parts = re.findall(r"\w+", statement)
        source = re.findall(r"""['"](?:node:)?@?(\w+)""", statement) or parts[1:2]
        from_registry = "from" in parts[1:] or (
            source and source[0].lower() in PACKAGES
        )  # import x from "npm"
        cue = "own_import" if _OWN_IMPORT.search(statement) else "library" if from_registry else "imported"
        yield from ((name, {cue}) for name in parts[1:] if name[0].isupper() and not name.isupper())
    code = _NOISE.sub(" ", _IMPORT.sub("", code))
    yield from ((name, {"defined"}) for name in _defined(code, language))
    for use in _USE.finditer(code):
        path, name, call = [part for part in re.split(r"\.|::|\\", use[1]) if part], use[2], use[3]
        if code[max(0, use.start() - 2) : use.start()].endswith((".", "->", ":")) and not _follows_label(
            code, use.start()
        ):
            continue  # A member of something else.
        if path and path[0].lower() in PACKAGES:
            yield name, {"library"}
        elif len(path) > 1 and path[1][0].isupper() and "::" in use[1]:
            yield path[1], {"in_code", "static_receiver"}
        elif path and path[0][0].isupper():
            yield path[0], {"in_code", "static_receiver"}
        elif name.endswith("_t") or (
            name[0].isupper() and not (path and (call or language not in ("go", "cpp", "rust")))
        ):
            if not path or "::" in use[1] or _is_type_position(code, use.start()):
                yield name, {"in_code", "constructed" if call else "as_type"}
        elif call and not path and "!" not in call and name not in _KEYWORDS:
            yield name, {"in_code", "called"}


def _follows_label(code: str, position: int) -> bool:
    """As in `x:Foo`, unlike `::Foo` or Ruby's `:foo`."""
    return re.search(r"\w:$", code[max(0, position - 2) : position]) is not None


def _is_type_position(code: str, position: int) -> bool:
    """Tells Go's `b billing.Invoice` from the field access `x = inv.Total`."""
    before = code[max(0, position - 40) : position]
    return (
        re.search(r"(?:\b(?!return|range|if|case|for|switch)\w+(?:<-)? +|\) \(?|\])[*\[\]]*$", before)
        is not None
    )


def _defined(code: str, language: str) -> Iterator[str]:
    for groups in _DEFINITIONS.findall(code):
        yield "".join(groups)
    yield from (name for name in _PARAMETER_NAME.findall(code) if language in ("csharp", "cs", "c#"))
    for body in _ENUM_BODY.findall(code):
        yield from re.findall(r"(?:^|[,\n])\s*(\w+)", re.sub(r"\([^()]*\)|\{[^{}]*\}", "", body))
    if language in ("go", "golang", ""):
        for bodies in _GO_MEMBERS.findall(code):
            for names in re.findall(r"(?:^|[;\n])[ \t]*(\w+(?:, *\w+)*)(?=[ \t]+\S|\(|\n)", "".join(bodies)):
                yield from re.findall(r"\w+", names)
