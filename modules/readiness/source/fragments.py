"""What a fragment of code declares, imports and uses, by its syntax tree."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ast_grep_py import SgNode

from adjudge.runtime.deadline import check_deadline

Role = Literal["declared", "member", "type", "called", "value", "imported"]
_IDENTIFIER = re.compile(r"identifier(?:_pattern)?$|^constant$|^name$")
_IMPORT = re.compile(
    r"^(?:import_(?:from_)?statement|import_spec|import_header|using_directive|\w*use_declaration)$"
)
_DECLARES = re.compile(
    r"^(?:type_spec|type_alias\w*|(?:abstract_)?class(?:_\w+)?|module|function_(?:declaration|definition|item)"
    r"|function_signature\w*|(?:struct|enum|trait|union|type|const|static|mod)_item|(?:struct|enum)_specifier"
    r"|(?:interface|enum|record|struct|delegate|object|protocol|trait|alias|typealias)_declaration"
    r"|type_definition|(?:constrained_)?type_parameter\w*|associated_type|preproc_def)$"
)
_DECLARES_A_MEMBER = re.compile(
    r"(?:declaration|definition|declarator|signature|parameter|parameters|_spec|_elem|_variant|_entry|_clause"
    r"|_pattern|pattern_target|assignment|^enumerator|^enum_constant|^enum_body|^method|^keyword_argument|^pair)$"
)
_BY_HOLDER: dict[str, Role] = {
    "type_alias_statement": "declared",
    "short_var_declaration": "member",
    "keyed_element": "member",
}
_NAMING_FIELDS = ("name", "declarator", "left", "pattern", "key")
_TYPE_HOLDER = re.compile(
    r"type(?!_switch|_case|_assertion|_conversion|d_|_declaration)|^(?:base_list|base_clause|extends_clause|superclass|\w+_creation_expression)$"
)
_DECLARING_WORD = re.compile(r"\b(?:type|class|interface|struct|enum|trait|func|fn|def|function) +$")
_QUALIFIER = re.compile(r"(?:\w*(?:\.|::|->|\\))+$")
_SOURCE = re.compile(r"""["'`](\S+)["'`]|^(?:pub )?(?:from|import|using|use) +(?:static )?([\w.:\\]+)""")
_LONGEST_QUALIFIER, _DEEPEST = 120, 200


class Name(NamedTuple):
    text: str
    role: Role
    qualifier: tuple[str, ...]
    """What leads up to it, as `billing` does in `billing.Invoice`, or the parts of an import's source."""
    line: str
    is_parsed: bool = True


def imports_in(root: SgNode) -> Iterator[Name]:
    return (name for each in root.named_children() if _is_an_import(each) for name in _imported(each))


def _is_an_import(node: SgNode) -> bool:
    """Go's holds one `import_spec` for each package, and Java's is whole."""
    return bool(_IMPORT.match(kind := node.kind())) or (
        kind == "import_declaration" and '"' not in node.text()
    )


def names_in(root: SgNode) -> Iterator[Name]:
    first = root.range().start
    lines = ("\n" * first.line + " " * first.column + root.text()).split("\n")
    pending = [(root, root, False, True, 0)]
    while pending:
        check_deadline()
        node, parent, in_type, is_parsed, depth = pending.pop()
        kind = node.kind()
        if _is_an_import(node):
            yield from _imported(node)
        elif _IDENTIFIER.search(kind) and not node.named_children():
            start, end = node.range().start, node.range().end
            line = lines[start.line]
            before, after = line[max(0, start.column - _LONGEST_QUALIFIER) : start.column], line[end.column :]
            found = _QUALIFIER.search(before)
            qualifier = tuple(re.split(r"\.|::|->|\\", found[0])[:-1]) if found else ()
            role = _declared_as(node, parent, before, is_parsed) if not qualifier else None
            if role is None and after.startswith((".", "::")) and not node.text()[:1].isupper():
                continue  # A package or a variable, which qualifies the next name.
            is_type = in_type or kind == "type_identifier"
            role = role or ("type" if is_type else "called" if after.startswith("(") else "value")
            yield Name(node.text(), role, qualifier, line.strip(), is_parsed)
        elif in_type and kind == "string_content" and node.text().isidentifier():  # A forward reference.
            if "Literal[" not in (line := lines[node.range().start.line]):
                yield Name(node.text(), "type", (), line.strip())
        elif depth < _DEEPEST and not re.search("comment|^attribute_|annotation$(?<!type_annotation)", kind):
            typed = node.field("type") or node.field("returns") or node.field("superclasses")
            holds = bool(_TYPE_HOLDER.search(kind)) and not _DECLARES.match(kind)
            stays = in_type and not re.search("body|block|field_|arguments$|^keyword_", kind)
            pending += [
                (child, node, holds or stays or child == typed, is_parsed and kind != "ERROR", depth + 1)
                for child in reversed(node.named_children())
            ]


def _declared_as(node: SgNode, parent: SgNode, before: str, is_parsed: bool) -> Role | None:
    kind = parent.kind()
    if not is_parsed and _DECLARING_WORD.search(before):
        return "declared"
    if node.kind() in ("field_identifier", "property_identifier") or kind == "variable_name":
        return "member"
    if kind in ("expression_list", "literal_element", "type"):
        holder = parent.parent()
        return (
            _BY_HOLDER.get(holder.kind()) if holder and holder.child(int(kind == "type")) == parent else None
        )
    if kind.endswith("_specifier") and not parent.field("body"):
        return None  # C names a type as `struct Foo`.
    is_top = bool(_DECLARES.match(kind))
    if not is_top and (
        not _DECLARES_A_MEMBER.search(kind) or node.kind().startswith("type_") or "base" in kind
    ):
        return None
    if named := [each for field in _NAMING_FIELDS for each in parent.field_children(field)]:
        is_its_name = node in named
    else:  # Some grammars give the declared name no field.
        leading = (
            child for child in map(parent.child, range(6)) if child and _IDENTIFIER.search(child.kind())
        )
        may_be = is_top or not node.text()[:1].isupper() or "enum" in kind
        is_its_name = may_be and node == next(leading, None) and node != parent.field("type")
    return ("declared" if is_top else "member") if is_its_name else None


def _imported(statement: SgNode) -> Iterator[Name]:
    line = statement.text()
    sources = _SOURCE.findall(line)
    source = "".join(sources[-1]) if sources else ""
    parts = (".",) * source.startswith((".", "@/", "~/")) + tuple(
        re.findall(r"[\w.-]+" if "/" in source else r"[\w-]+", source)
    )
    written = re.findall(r"\w+", re.sub(r"""["'`].*""", "", line, flags=re.DOTALL))
    for name in dict.fromkeys([*written, *parts[-1:]]):
        yield Name(name, "imported", parts, line.partition("\n")[0])
