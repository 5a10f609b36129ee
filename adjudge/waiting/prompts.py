"""The questions that a wait is judged by, kept as files in `.prompts/`."""

from __future__ import annotations

import hashlib
from pathlib import Path

from adjudge.runtime.files import replacing
from adjudge.waiting.plan import WaitRefused

FOLDER = Path(".prompts")
_MOST_BYTES = 20_000


def read_prompt(name: str) -> str:
    try:
        paths = [(FOLDER / f"{name}{suffix}").resolve() for suffix in ("", ".md", ".txt")]
        inside = all(FOLDER.resolve() in path.parents for path in paths)
        path = next((path for path in paths if inside and path.is_file()), None)
    except (OSError, ValueError, RuntimeError):
        inside = False
    if not inside:
        raise WaitRefused(
            "prompt_name", f"{name[:80]!r} is not a name inside {FOLDER}/", f"Name a file in {FOLDER}/"
        )
    if path is None:
        raise WaitRefused("prompt_missing", f"{FOLDER}/ has no {name}", "Create it, or use --prompt-text")
    try:
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
        is_utf16 = content[:2] in (b"\xff\xfe", b"\xfe\xff")
        return _checked(content.decode("utf-16" if is_utf16 else "utf-8-sig"), len(content))
    except (OSError, UnicodeError) as error:
        raise WaitRefused(
            "prompt", f"cannot read {FOLDER}/{name}: {error}", "Save it as UTF-8 text"
        ) from None


def write_prompt(text: str) -> str:
    """The file is named after its text, so it never replaces another prompt."""
    content = text.strip().encode(errors="replace")
    question = _checked(content.decode(), len(content) + 1)
    try:
        FOLDER.mkdir(exist_ok=True)
        with replacing(FOLDER / f"wait-{hashlib.sha256(content).hexdigest()[:12]}.md") as scratch:
            scratch.write_bytes(content + b"\n")
    except OSError as error:
        raise WaitRefused(
            "prompt", f"cannot write in {FOLDER}/: {error.strerror}", "Run in a writable folder"
        ) from None
    return question


def _checked(text: str, size: int) -> str:
    if not text.strip() or size > _MOST_BYTES:
        raise WaitRefused(
            "prompt", f"a prompt must hold from 1 to {_MOST_BYTES:,} bytes", "Ask one short question"
        )
    return text.strip()
