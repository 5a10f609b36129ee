import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adjudge.modules.core.replies import find_object, without_thinking
from adjudge.modules.schema.validation import Rejected

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)
objects = st.dictionaries(st.text(), values, min_size=1, max_size=3)


@given(objects, st.sampled_from(["{}", "```json\n{}\n```", "Sure: {} Done.", '<think>{{"a": 1}}</think>{}']))
def test_an_object_is_found_whole(value, wrapper):
    assert find_object(without_thinking(wrapper.format(json.dumps(value)))) == value


@given(objects, st.data())
def test_no_cut_object_is_ever_read(value, data):
    text = json.dumps(value)
    with pytest.raises(Rejected):
        find_object(text[: data.draw(st.integers(1, len(text) - 1))])


@given(st.text(alphabet='{}[]":, \\a1<>/think\n'))
def test_noise_gives_an_object_nothing_or_a_rejection(text):
    with contextlib.suppress(Rejected):
        assert isinstance(find_object(without_thinking(text)), dict | None)


@pytest.mark.parametrize(
    "reply",
    [
        '{"a": 1} or {"a": 2}',
        '{"a": 1, "a": 2}',
        '{"a": NaN}',
        '{"a": 1e999}',
        '[{"a": 1}',
        '<think>{"a": 1}',
    ],
)
def test_an_ambiguous_reply_is_rejected(reply):
    with pytest.raises(Rejected):
        find_object(without_thinking(reply))
