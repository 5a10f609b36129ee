"""How an encoder's publisher means it to be used: what goes before a text, and how tokens are pooled."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

POOLING_FILE, PROMPTS_FILE = "1_Pooling/config.json", "config_sentence_transformers.json"
INNER = "inner"
"""A built graph's second output. The last layers blur a word into its sentence, so it comes before them."""

POOLS: dict[str, Callable[[Any], Any]] = {
    "cls": lambda tokens: tokens[0] * len(tokens),
    "max": lambda tokens: tokens.max(0) * len(tokens),
    "mean": lambda tokens: tokens.sum(0),
    "mean_sqrt_len_tokens": lambda tokens: tokens.sum(0) * len(tokens) ** 0.5,
    "weightedmean": lambda tokens: tokens[::-1].cumsum(0).sum(0) * (2 / (len(tokens) + 1)),
    "lasttoken": lambda tokens: tokens[-1] * len(tokens),
}
"""A window's vector times its length, so that the windows of a long text add up."""

_FLAGS = (
    "cls_token",
    "max_tokens",
    "mean_tokens",
    "mean_sqrt_len_tokens",
    "weightedmean_tokens",
    "lasttoken",
)
# These families give their prefix only in the prose of their model cards.
_PREFIXES = {
    r"(?<![a-z0-9])e5[-_](small|base|large)(?!.*instruct)": "query: ",
    "nomic-embed-text": "classification: ",
}


def pooling_of(config: dict[str, Any]) -> str:
    """The modes, joined by `+`. sentence-transformers now names them, and once had a flag for each."""
    flagged = [mode for mode, flag in zip(POOLS, _FLAGS, strict=True) if config.get(f"pooling_mode_{flag}")]
    modes = config.get("pooling_mode") or flagged or "mean"
    return modes if isinstance(modes, str) else "+".join(modes)


def prefix_of(names: str, config: dict[str, Any]) -> str:
    """For a text whose vector a classifier reads. A prompt that is meant for search alone is not one."""
    prompts = config.get("prompts") or {}
    for purpose in ("classification", "Classification", config.get("default_prompt_name")):
        if prompts.get(purpose):
            return str(prompts[purpose])
    if prompts.get("query") == "query: ":  # An e5 that was tuned under another name.
        return "query: "
    return next((prefix for family, prefix in _PREFIXES.items() if re.search(family, names.lower())), "")
