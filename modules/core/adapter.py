"""A DSPy adapter with lean prompts, exactly one call, and no repair of the reply."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import dspy
from dspy.adapters.base import Prompt
from dspy.clients.requests import build_request
from dspy.lm15 import Message, Request, Response

from adjudge.modules.core.question import Question
from adjudge.modules.core.replies import find_object, without_thinking
from adjudge.modules.schema.outline import outline_value
from adjudge.modules.schema.types import without_enum_names
from adjudge.modules.schema.validation import Rejected
from adjudge.runtime.providers.formats import response_format
from adjudge.runtime.providers.ollama import check_read_whole
from adjudge.runtime.providers.routes import dialect_of, probabilities_in
from adjudge.runtime.providers.systemone import closed_request
from adjudge.runtime.text import plain, quoted, shorten

Feedback = list[tuple[str, str]]  # a rejected reply, and why


def _bare_output(signature: type[dspy.Signature]) -> str | None:
    """A lone dict output is the reply itself, which saves the model a level of nesting."""
    (name, field), *others = signature.output_fields.items()
    return name if not others and field.annotation == dict[str, Any] else None


def _description(field: Any) -> str:
    description = str(field.json_schema_extra.get("desc", ""))
    return "" if description.startswith("${") else description


class LeanAdapter(dspy.Adapter):
    """Serves one attempt at one question, and keeps what came back."""

    def __init__(
        self, question: Question, feedback: Feedback, *, local: bool, with_schema: bool = True
    ) -> None:
        super().__init__()
        self.with_schema = with_schema
        self.question, self.feedback = question, feedback
        self._trim = question.trim if local else None
        self.response: Response | None = None
        self.reply = ""
        self.answer: Any = None
        self.outputs: dict[str, Any] = {}

    def __call__(self, lm: dspy.BaseLM, lm_kwargs: dict[str, Any], *args: Any, **kwargs: Any) -> list[Any]:
        signature, request = self._request(lm, lm_kwargs, *args, **kwargs)
        return self._outputs(signature, request, lm(request, cache=False))

    async def acall(self, lm: dspy.BaseLM, lm_kwargs: dict[str, Any], *args: Any, **kwargs: Any) -> list[Any]:
        signature, request = self._request(lm, lm_kwargs, *args, **kwargs)
        return self._outputs(signature, request, await lm.acall(request, cache=False))

    def _request(
        self,
        lm: dspy.BaseLM,
        lm_kwargs: dict[str, Any],
        signature: type[dspy.Signature],
        demos: Sequence[Mapping[str, Any]],
        inputs: Mapping[str, Any],
    ) -> tuple[type[dspy.Signature], Request]:
        options, question, dialect = dict(lm_kwargs), self.question, dialect_of(lm)
        if dialect == "systemone":
            state = self._state(signature, demos, inputs)
            return signature, closed_request(
                lm, signature.instructions, state, question.schema, question.meanings
            )
        if self.with_schema and (wanted := response_format(lm, dialect, without_enum_names(question.schema))):
            options["response_format"] = wanted
        return signature, build_request(lm, self.format(signature, demos, inputs), options)

    def _state(
        self, signature: type[dspy.Signature], demos: Sequence[Mapping[str, Any]], inputs: Mapping[str, Any]
    ) -> dict[str, Any]:
        shown = [
            name
            for name in signature.fields
            if not (self.question.meanings and name in self.question.setting)
        ]
        state, *examples = ({name: turn[name] for name in shown if name in turn} for turn in [inputs, *demos])
        if self.question.meanings:  # An example of other options would say nothing without them.
            examples = [each for each in examples if each.get("choice") in self.question.meanings]
        extras = {"examples": examples, "rejected answers": [list(each) for each in self.feedback]}
        return plain({**state, **{name: items for name, items in extras.items() if items}})  # type: ignore[no-any-return]

    def format(
        self, signature: type[dspy.Signature], demos: Sequence[Mapping[str, Any]], inputs: Mapping[str, Any]
    ) -> Prompt:
        bare = _bare_output(signature)
        messages = []
        previous: dict[str, Any] = {}
        for turn in [*demos, inputs]:
            messages.append(Message.user(self._shown(signature, turn, previous)))
            if turn is not inputs:
                outputs = {name: turn[name] for name in self._asked(signature) if name in turn}
                messages.append(Message.assistant(quoted(outputs[bare] if bare else outputs)))
            previous = dict(turn)
        for reply, reason in self.feedback:
            messages.append(Message.assistant(shorten(reply, 2000) or "(no reply)"))
            messages.append(Message.user(f"That is wrong: {shorten(reason, 600)}. Reply again, corrected."))
        return Prompt(tuple(messages), self._system(signature, bare))

    def _asked(self, signature: type[dspy.Signature]) -> dict[str, Any]:
        return {
            name: field
            for name, field in signature.output_fields.items()
            if name not in self.question.settled
        }

    def _system(self, signature: type[dspy.Signature], bare: str | None) -> str:
        lines = [signature.instructions]
        lines += [f"{n}: {_description(f)}" for n, f in signature.input_fields.items() if _description(f)]
        if bare:
            return "\n".join([*lines, "Reply with one JSON object."])
        lines.append("Reply with one JSON object, with these keys:")
        lines += [f"- {name}: {self._output(name, field)}" for name, field in self._asked(signature).items()]
        return "\n".join(lines)

    def _output(self, name: str, field: Any) -> str:
        if field.annotation in (str, list[dict[str, Any]]) or name in self.question.described:
            return _description(field) or "string"
        kind = outline_value(self.question.schema["properties"][name], self.question.schema)
        return f"{_description(field)} ({kind})" if _description(field) else kind

    def _shown(
        self, signature: type[dspy.Signature], turn: Mapping[str, Any], previous: Mapping[str, Any]
    ) -> str:
        lines = []
        names = list(signature.input_fields)
        if self.question.setting_last:
            names.sort(key=lambda name: name in self.question.setting)
        for name in names:
            value, label = turn.get(name), name.replace("_", " ").capitalize()
            if name in self.question.setting:
                if value is not None and (self.question.setting_last or value != previous.get(name)):
                    lines.append(f"{label}:\n{value}")
            elif value is not None:
                lines.append(f"{label}: {quoted(value)}")
        if decided := {name: turn.get(name, value) for name, value in self.question.settled.items()}:
            lines.append(f"Already decided: {quoted(decided)}")
        return "\n".join(lines) or "Answer."

    def _outputs(
        self, signature: type[dspy.Signature], request: Request, response: Response
    ) -> list[dict[str, Any]]:
        self.response = response
        check_read_whole(request, response)
        parts = response.message.parts
        self.reply = "".join(
            part.text if part.type == "text" else quoted(part.value)
            for part in parts
            if part.type in ("text", "data")
        )
        if response.finish_reason == "content_filter" or any(part.type == "refusal" for part in parts):
            raise Rejected("not_refused", "the model refused to answer")
        if response.finish_reason != "stop":
            raise Rejected("complete", "the reply was cut off, so keep it shorter")
        if self.question.from_chances and (chances := probabilities_in(response)):
            self.reply = quoted(self.question.from_chances(chances))
        return [self.parse(signature, self.reply)]

    def parse(self, signature: type[dspy.Signature], completion: str) -> dict[str, Any]:
        text = without_thinking(completion)
        if not text:
            raise Rejected("parses", "the reply is empty")
        found = find_object(text)
        if found is None:
            if self.question.read_text is None:
                raise Rejected("parses", "the reply holds no JSON object")
            found = self.question.read_text(text)
        self.answer, self.outputs = self.question.read(self._trim(found) if self._trim else found)
        return self.outputs
