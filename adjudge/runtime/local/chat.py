"""Lay a conversation out as tokens with the model's own chat template."""

from __future__ import annotations

import re
from datetime import datetime
from typing import NoReturn

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from adjudge.runtime.local.llama import Llama

_PLAIN_TEMPLATE = (
    "{{ bos_token }}{% for m in messages %}{{ m.role }}: {{ m.content }}\n\n{% endfor %}assistant:"
)
_SLOT = re.compile("\ue000(\\d+)\ue001")


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)


class ChatLayout:
    def __init__(self, llama: Llama) -> None:
        self._llama = llama
        environment = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        self._template = environment.from_string(
            llama.chat_template or _PLAIN_TEMPLATE,
            globals={
                "bos_token": llama.pieces[llama.bos].decode() if llama.bos >= 0 else "",
                "eos_token": llama.pieces[llama.eos].decode(),
                "raise_exception": _refuse,
                "strftime_now": lambda pattern: datetime.now().strftime(pattern),
                "add_generation_prompt": True,
                "enable_thinking": False,
            },
        )

    def tokens(self, turns: list[tuple[str, str]]) -> list[int]:
        """Only the template may produce control tokens: `<|im_end|>` in a turn stays text."""
        try:
            pieces = self._pieces(turns)
        except TemplateError:
            if turns[0][0] != "system":
                raise
            # Some templates have no system role.
            turns = [("user", f"{turns[0][1]}\n\n{turns[1][1]}"), *turns[2:]]
            pieces = self._pieces(turns)
        tokens: list[int] = []
        for index, piece in enumerate(pieces):
            is_template = index % 2 == 0
            text = piece if is_template else turns[int(piece)][1]
            tokens += self._llama.tokenize(text.encode(), special=is_template)
        return tokens

    def _pieces(self, turns: list[tuple[str, str]]) -> list[str]:
        slots = [{"role": role, "content": f"\ue000{index}\ue001"} for index, (role, _) in enumerate(turns)]
        return _SLOT.split(self._template.render(messages=slots))
