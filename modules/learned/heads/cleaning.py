"""Tell what a writer wrote from what they quoted or pasted."""

from __future__ import annotations

import functools
import unicodedata

import regex

_MOST_LINES, _MOST_CHARACTERS, _LEAST_NEW_WORDS = 200, 60_000, 3
_SIGNATURE = regex.compile(r"\n-- ?\r?\n")
_COMMENT_OR_LINK = regex.compile(r"<!--.{0,2000}?-->|https?://\S+", regex.DOTALL)
_FENCED = regex.compile(r"```([^`]{0,80})[^`]*```")
_EMOJI = regex.compile(r"\p{Extended_Pictographic}")


def new_and_quoted(text: str) -> tuple[str, str]:
    """A mail's own words without its signature, and the history that it quotes. A bare forward is all new."""
    return _split(text) if "\n" in text else (text, "")


@functools.lru_cache(maxsize=8)
def _split(text: str) -> tuple[str, str]:
    import quotequail

    head = "\n".join(
        text[:_MOST_CHARACTERS].split("\n", _MOST_LINES)[:_MOST_LINES]
    )  # It is slow on many lines.
    found = quotequail.unwrap(head) or {}
    new, quoted = (
        "\n".join(found.get(key, "") for key in ("text_top", "text_bottom")).strip(),
        found.get("text", ""),
    )
    if not quoted or len(new.split()) < _LEAST_NEW_WORDS:
        new, quoted = text, ""
    return _SIGNATURE.split(new, 1)[0].strip() or new, quoted


@functools.lru_cache(maxsize=8)
def without_noise(text: str) -> str:
    """Without a template's comments, links, and all but the start of each block of code or log."""
    if len(text) > _MOST_CHARACTERS:
        text = f"{text[: _MOST_CHARACTERS // 2]}\n{text[-_MOST_CHARACTERS // 2 :]}"
    return regex.sub(r"\s*\n\s*", "\n", _FENCED.sub(r" \1 ", _COMMENT_OR_LINK.sub(" ", text))).strip()


def with_emoji_named(text: str) -> str:
    """Encoders know no emoji, but they know the words of an emoji's name."""
    return (
        text
        if text.isascii()
        else _EMOJI.sub(lambda found: f" {unicodedata.name(found[0], '').lower()} ", text)
    )
