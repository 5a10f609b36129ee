"""Ask the model for a form's open fields. Fill and decide both do."""

from __future__ import annotations

import datetime
import re
from collections.abc import Iterable, Mapping
from typing import Any

import dspy

from adjudge.modules.core.question import Asking, Question
from adjudge.modules.schema.case import NO_ANSWER, Row, Settled
from adjudge.modules.schema.context import now_of
from adjudge.modules.schema.form import Form
from adjudge.modules.schema.grounding import Grounding
from adjudge.modules.schema.validation import Rejected
from adjudge.runtime.errors import InputError
from adjudge.runtime.text import plain, quoted, text_of
from adjudge.signatures.fill import STARTER_DEMOS


def ask_fields(
    predictor: dspy.Predict, form: Form, inputs: Mapping[str, Any], demos: Iterable[Row]
) -> Asking[Any]:
    if not form.needs_writing:
        return _given(form, {}, "the context")
    shown = fill_inputs(form, inputs)
    # Demos of this very target go last, so that it is described once.
    ordered = sorted(demos, key=lambda demo: demo["target"] == shown["target"])
    own_demos = [demo for demo in ordered if demo["target"] == shown["target"]]
    stated = f"{text_of(inputs['context'])}\n{inputs.get('instruction') or ''}"

    def read(reply: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        described = shown["target"].replace(" or null", "")
        written = form.clean(reply, text_of([stated, described, [demo["filled"] for demo in own_demos]]))
        return form.build(written), {"filled": written}

    trim = Grounding(form.schema, stated, own_demos).trim
    return (
        yield Question(predictor, shown, form.schema, read, ordered or STARTER_DEMOS, ("target",), trim=trim)
    )


def _now(form: Form, inputs: Mapping[str, Any], is_demo: bool) -> str:
    """A demo's dates were not meant against today's clock."""
    now, formats = (
        now_of(inputs.get("now")),
        set(re.findall(r'"format":"(date|time|date-time)"', quoted(form.open))),
    )
    if now is None and (is_demo or not formats):
        return ""
    if now is None and formats == {"date"}:  # A prompt that stays the same all day can be cached.
        return f"Today is {datetime.date.today():%A, %Y-%m-%d}."
    return f"Now is {now or datetime.datetime.now():%A, %Y-%m-%dT%H:%M}."


def fill_inputs(form: Form, inputs: Mapping[str, Any], *, is_demo: bool = False) -> Row:
    decided = f"Already decided: {quoted(form.settled)}" if form.settled else ""
    return {
        "target": form.outline,
        "instruction": " ".join(
            filter(None, [inputs.get("instruction"), _now(form, inputs, is_demo), decided])
        )
        or None,
        "context": inputs["context"],
    }


def fill_demo(form: Form, inputs: Mapping[str, Any], fields: Any) -> Row:
    return {**fill_inputs(form, inputs, is_demo=True), "filled": form.clean(form.written_part(fields))}


def to_ask(form: Form, settled: Settled | None, demo_fields: Any = None) -> Form:
    """Without what a learned stage has settled, if that is of this type. A demo has its own fields there."""
    if settled is None or settled.name != form.spec.name:
        return form
    return form.narrowed(settled.left, settled.fields if demo_fields is None else demo_fields)


def defaults(form: Form) -> Any:
    try:
        return form.build({})
    except Rejected:
        return NO_ANSWER


def typed_fields(form: Form, value: Any, origin: str) -> Any:
    """The caller's instance as it is, or their plain fields as an instance."""
    if form.spec.cls and isinstance(value, form.spec.cls):
        return value
    fields = form.to_plain(value)
    if not isinstance(fields, dict) and form.spec.schema.get("type", "object") == "object":
        raise InputError(f"{origin} must be an object with the fields of {form.spec.name}")
    return _given(form, form.written_part(plain(fields)), origin)


def _given(form: Form, written: Mapping[str, Any], origin: str) -> Any:
    try:
        return form.build(form.clean(written))
    except Rejected as rejection:
        raise InputError(f"{origin} does not fit {form.spec.name}: {rejection.message}") from None
