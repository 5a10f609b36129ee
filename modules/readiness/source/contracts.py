"""The types, functions and constants that one source file declares."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from ast_grep_py import SgNode

from adjudge.modules.readiness.source.fragments import imports_in
from adjudge.modules.readiness.source.languages import parse
from adjudge.runtime.text import shorten
from adjudge.signatures.readiness import Contract

READ = ("go", "python", "typescript", "tsx", "rust", "java", "csharp")
_NODES = {
    "type": "type_spec type_alias type_alias_declaration type_alias_statement struct_item enum_item "
    "union_item type_item enum_declaration struct_declaration record_declaration delegate_declaration "
    "class_definition class_declaration abstract_class_declaration class annotation_type_declaration",
    "interface": "interface_declaration trait_item",
    "function": "function_declaration generator_function_declaration function_signature function_definition "
    "function_item function_signature_item macro_definition method_declaration method_definition "
    "method_signature abstract_method_signature method_elem",
    "value": "const_spec var_spec const_item static_item variable_declarator assignment property_declaration "
    "public_field_definition",
}
_KINDS = {node: kind for kind, nodes in _NODES.items() for node in nodes.split()}
_HOLDS_DECLARATIONS = re.compile(
    r"^(?:(?:type|const|var|lexical|variable|ambient|field|constant|namespace|file_scoped_namespace)_declaration"
    r"|(?:export|expression|if|try)_statement|(?:else|elif|except)_clause|decorated_definition|var_spec_list"
    r"|(?:class|interface|enum)_body|enum_body_declarations|declaration_list|(?:statement_)?block|interface_type"
    r"|mod_item|foreign_mod_item|internal_module|module|preproc_if|preproc_else|ERROR)$"
)
_SHOWN_WHOLE = re.compile(r"^(?:type_|struct_item|enum_|union_|interface_)")
_COMMENT = re.compile(r"(?<![:\"'\w])//.*|/\*[^*]*\*+(?:[^/*][^*]*\*+)*/")
_COMMONJS = re.compile(r"\b(?:module\.)?exports\b")
_RELATIVE = ((), (".",), ("crate",), ("super",), ("self",))
_LONGEST_SIGNATURE = 2000


def contracts_in(code: str, path: PurePosixPath, language: str, *, private: bool) -> Iterator[Contract]:
    root = parse(code, language)
    package = str(path.parent if language in ("go", "java", "csharp") else path.with_suffix(""))
    if package == "." and (named := re.search(r"^(?:package|namespace) +([\w.]+)", code, re.MULTILINE)):
        package = named[1]
    for each in imports_in(root) if private else ():
        if each.text[0].isupper() and language != "csharp" and each.qualifier[:1] not in _RELATIVE:
            yield {"name": each.text, "kind": "imported", "package": ".".join(each.qualifier)}
    exported = _exported_by_name(root) if language in ("typescript", "tsx") else set()
    pending = [(child, "", "") for child in reversed(root.named_children())]
    while pending:
        node, owner, lead = pending.pop()  # `lead` is what stands before it: `export`, or its modifiers.
        kind, inner = node.kind(), []
        if kind == "impl_item":
            inner, owner = _members(node), _bare(node.field("type"))
            lead = "pub " if node.field("trait") else ""
        elif _HOLDS_DECLARATIONS.match(kind):
            inner = node.named_children()
            if kind in ("export_statement", "field_declaration") or "spec" in (
                inner[0].kind() if inner else ""
            ):
                lead += node.text()[:60].partition("\n")[0] + " "
        elif kind == "assignment_expression" and (
            found := re.match(r"(?:module\.)?exports\.(\w+) *=", node.text())
        ):
            yield {"name": found[1], "kind": "value", "package": package}
        elif kind in _KINDS:
            owner = owner or _bare(
                receiver.find(kind="type_identifier") if (receiver := node.field("receiver")) else None
            )
            for name in map(SgNode.text, node.field_children("name") or node.field_children("left")):
                is_public = _is_public(language, name, lead + node.text()[:200], owner, exported)
                if name.isidentifier() and name != "_" and (is_public or private):
                    yield {
                        "name": f"{owner}.{name}"
                        if owner and _KINDS[kind] not in ("type", "interface")
                        else name,
                        "kind": _kind_of(node, owner),
                        "signature": _signature(node, language),
                        "package": package,
                    }
                    if _KINDS[kind] in ("type", "interface"):
                        inner, owner = _members(node), name
                        lead = "pub public " if _KINDS[kind] == "interface" else ""
        pending += [(child, owner, lead) for child in reversed(inner)]


def _members(node: SgNode) -> list[SgNode]:
    return [body] if (body := node.field("body") or node.field("type")) else []


def _bare(node: SgNode | None) -> str:
    return re.sub(r".*(?:::|&|\s)", "", node.text().partition("<")[0]) if node else ""


def _kind_of(node: SgNode, owner: str) -> str:
    kind, value = _KINDS[node.kind()], node.field("value") or node.field("type")
    if value and value.kind() in ("arrow_function", "function_expression", "interface_type"):
        kind = "interface" if value.kind() == "interface_type" else "function"
    return {"function": "method", "value": "field"}.get(kind, kind) if owner else kind


def _is_public(language: str, name: str, text: str, owner: str, exported: set[str]) -> bool:
    lead = re.findall(r"\w+", re.split(rf"\b{re.escape(name)}\b(?!\))", text)[0])
    if language == "go":
        return name[:1].isupper() and (owner or name)[:1].isupper()
    if language == "python":
        return not name.startswith("_")
    if language in ("typescript", "tsx"):
        return "private" not in lead if owner else "export" in lead or "declare" in lead or name in exported
    if language == "rust":
        return "pub" in lead
    return not {"public", "protected", "internal"}.isdisjoint(lead) or not (owner or "private" in lead)


def _exported_by_name(root: SgNode) -> set[str]:
    """As in `export { a }`, `export default a` and `module.exports = { a }`."""
    statements = (
        each.text()
        for each in root.named_children()
        if (each.kind() == "export_statement" and not each.field("declaration"))
        or (each.kind() == "expression_statement" and _COMMONJS.match(each.text()))
    )
    return set(re.findall(r"\w+", " ".join(statements)))


def _signature(node: SgNode, language: str) -> str:
    """A heading, or the whole of a plain type. Never a value, which may be a secret."""
    text, value = node.text(), node.field("value") or node.field("right")
    if not _SHOWN_WHOLE.match(node.kind()):
        body = node.field("body") or (value and (value.field("body") or value)) or node.field("accessors")
        text = text[: body.range().start.index - node.range().start.index] if body else text
        text = text.partition(" = ")[0] if _KINDS[node.kind()] == "value" and not value else text
    text = text[: 10 * _LONGEST_SIGNATURE]
    text = re.sub(r" *`[^`\n]*`", "", text) if language == "go" else text  # Struct tags.
    text = _COMMENT.sub("", text) if language != "python" else re.sub(r"\s#.*", "", text)
    text = re.sub(r"(?<=[^\s{(,;])[ \t]*\n\s*(?=[^\s})])", "; " if language == "go" else " ", text)
    keyword = "type " if node.kind() in ("type_spec", "type_alias") else ""
    return shorten(keyword + " ".join(text.split()).rstrip(" :=;"), _LONGEST_SIGNATURE)
