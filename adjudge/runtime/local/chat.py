"""Lay a conversation out as tokens with the model's own chat template."""

from __future__ import annotations

import re
from datetime import datetime
from typing import NoReturn

from jinja2 import TemplateError, nodes
from jinja2.ext import Extension
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment

from adjudge.runtime.errors import ModelError
from adjudge.runtime.local.llama import Llama

_PLAIN_TEMPLATE = (
    "{{ bos_token }}{% for m in messages %}{{ m.role }}: {{ m.content }}\n\n{% endfor %}assistant:"
)
_SLOT = re.compile("\ue000(\\d+)\ue001")


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)


class _Generation(Extension):
    """`{% generation %}` marks the assistant's words for training. Its body is written as it is."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: Parser) -> nodes.Node:
        line = next(parser.stream).lineno
        return nodes.Scope(parser.parse_statements(("name:endgeneration",), drop_needle=True), lineno=line)


class ChatLayout:
    def __init__(self, llama: Llama) -> None:
        self._llama, self._control_tokens = llama, set(llama.control_tokens)
        environment = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols", _Generation]
        )
        environment.globals.update(
            bos_token=llama.pieces[llama.bos].decode() if llama.bos >= 0 else "",
            eos_token=llama.pieces[llama.eos].decode(),
            raise_exception=_refuse,
            strftime_now=lambda pattern: datetime.now().strftime(pattern),
            add_generation_prompt=True,
            enable_thinking=False,
        )
        try:
            self._template = environment.from_string(llama.chat_template or _PLAIN_TEMPLATE)
        except TemplateError as error:
            raise ModelError(f"the local model's chat template cannot be read: {error}") from error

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
        texts = [turns[int(piece)][1] if index % 2 else piece for index, piece in enumerate(pieces)]
        for index in range(1, len(texts), 2):
            if self._llama.adds_space and texts[index - 1].endswith(" "):  # It belongs to the next word.
                texts[index - 1 : index + 1] = texts[index - 1][:-1], f" {texts[index]}"
        tokens: list[int] = []
        for index, text in enumerate(texts):
            starts_text = not tokens or tokens[-1] in self._control_tokens
            tokens += self._llama.tokenize(text.encode(), special=index % 2 == 0, starts_text=starts_text)
        return tokens

    def _pieces(self, turns: list[tuple[str, str]]) -> list[str]:
        slots = [{"role": role, "content": f"\ue000{index}\ue001"} for index, (role, _) in enumerate(turns)]
        return _SLOT.split(self._template.render(messages=slots))
