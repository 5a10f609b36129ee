"""Compile a JSON Schema into the grammar that constrains decoding."""

from __future__ import annotations

import json
from typing import Any

from llguidance import LLMatcher, LLTokenizer, TokenizerWrapper

from adjudge.runtime.local.llama import Llama

_OPTIONS = {
    "item_separator": ",",
    "key_separator": ":",
    "whitespace_flexible": False,
    "coerce_one_of": True,
    "lenient": True,  # Keywords that a grammar cannot express are checked after decoding.
}
_MOST_UNORDERED_KEYS = 63  # The keys written so far are the bits of one grammar parameter.


class _Vocabulary:
    def __init__(self, llama: Llama) -> None:
        self._llama = llama
        self.eos_token_id, self.bos_token_id = llama.eos, None
        self.special_token_ids = llama.control_tokens
        self.tokens = list(llama.pieces)

    def __call__(self, text: bytes) -> list[int]:
        return self._llama.tokenize(text)


class Grammars:
    def __init__(self, llama: Llama) -> None:
        self._tokenizer = LLTokenizer(TokenizerWrapper(_Vocabulary(llama)))

    def matcher(self, schema: dict[str, Any]) -> LLMatcher:
        for grammar in (_any_key_order(schema), _json(schema), _json({"type": "object"})):
            if grammar:
                matcher = LLMatcher(self._tokenizer, f"start: {grammar}", log_level=0)
                if not matcher.is_error():
                    break
        return matcher


def _json(schema: dict[str, Any]) -> str:
    return "%json " + json.dumps({**schema, "x-guidance": _OPTIONS})


def _any_key_order(schema: dict[str, Any]) -> str | None:
    """Let keys come in any order: a model that writes a later key first must not lose the earlier ones."""
    properties = schema.get("properties", {})
    if not 1 < len(properties) <= _MOST_UNORDERED_KEYS or schema.get("additionalProperties") is not False:
        return None
    shared: dict[str, Any] = {key: schema[key] for key in ("$defs", "definitions") if key in schema}
    if '"$ref": "#"' in json.dumps(schema):
        return None
    required = [bit for bit, name in enumerate(properties) if name in schema.get("required", ())]
    all_required = "true"
    for bit in required:
        all_required = f"and({all_required}, bit_set({bit}))"
    members = "\n  | ".join(
        f"member{bit} rest::set_bit({bit}) %if bit_clear({bit})" for bit in range(len(properties))
    )
    rules = [
        '"{" members::0x0' + ("" if required else ' | "{" "}"'),
        f"members::_ : {members}",
        f'rest::_ : "," members::_ %if bit_count_lt(_, {len(properties)})\n  | "}}" %if {all_required}',
    ]
    for bit, (name, value) in enumerate(properties.items()):
        key = json.dumps(json.dumps(name, ensure_ascii=False) + ":")
        rules += [f"member{bit}: {key} value{bit}", f"value{bit}: {_json({**value, **shared})}"]
    return "\n".join(rules)
