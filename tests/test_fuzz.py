"""Our parsers meet any text with an answer or with their own error."""

import contextlib
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

import adjudge
from adjudge.modules.core.replies import find_object, without_thinking
from adjudge.modules.readiness.plain_reply import read_plain_verdict
from adjudge.modules.schema.names import match_name
from adjudge.modules.schema.validation import Rejected
from adjudge.runtime.rows import read_json_lines
from adjudge.testing import ScriptedLM

PIECES = (
    "{ } [ ] : , \" ' \\ null 1e999 ``` ```go +++ id= scope=[ <think> </think> PROCEED NEED_INFO ** "
    "- ` ( ) = "
    "create card move column a.go Ledger choice tags operations type fields \x00 \u2028 ²"
)
texts = st.text() | st.lists(st.sampled_from([*PIECES.split(" "), " ", "\n"])).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(PIECES.split(" ")), inner, max_size=3)
    ),
    max_leaves=8,
)
PARSERS = {
    "reply": lambda text: find_object(without_thinking(text)),
    "name": lambda text: match_name(text, ["Deploy", "DeployCanary", "C#"]),
    "verdict": read_plain_verdict,
    "instruction": adjudge.parse_instruction,
    "rows": lambda text: list(read_json_lines(io.BytesIO(text.encode()), "rows")),
    "phase file": lambda text: adjudge.Readiness(lm="none")(task=text, board={"claims": {"a.go": "other"}}),
}


@pytest.mark.parametrize("name", PARSERS)
@given(text=texts)
def test_any_text(name, text):
    with contextlib.suppress(Rejected, adjudge.InputError):
        first = PARSERS[name](text)
        assert name == "phase file" or PARSERS[name](text) == first


@given(values, values)
def test_any_json_reply_is_an_answer_or_is_flagged(value, fields):
    schema = {"type": "object", "properties": {"tags": {"type": "array", "items": {"type": "string"}}}}
    operations = [{"type": kind, "fields": fields} for kind in ("move_column", "T")]
    for reply in (
        value,
        {"choice": value, "tags": value, "Payment": value, "operations": operations, "reply": value},
    ):
        options = {"lm": ScriptedLM(reply), "max_calls": 1}
        for result in (
            adjudge.Choose(["a", "b"], **options)(context="x"),
            adjudge.Fill({"T": schema}, **options)(context="x"),
            adjudge.Readiness(shipped=False, **options)(
                task="Email the customer when a Payment settles.", board={}
            ),
            adjudge.Instructions(shipped=False, **options)(message="x"),
            adjudge.Instructions({"T": schema}, **options)(message="x"),
        ):
            assert (result.source == "model") == (result.error is None)
