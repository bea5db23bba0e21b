"""A view's messages come back as the caller's own kinds of object."""

import copy
import dataclasses
import datetime
from collections import Counter, OrderedDict
from typing import Any

import pytest
from hypothesis import given, settings
from pydantic import BaseModel, ConfigDict, field_serializer
from pydantic.alias_generators import to_camel

from ibex_formatter import Message, ToolResult
from ibex_formatter.client import BlockingFormatterClient
from tests.support import view_items
from tests.support.replies import view
from tests.support.strategies import outside_text

QUOTED = '"a"'
CLIENT = BlockingFormatterClient.local()


class Model(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, extra="allow", frozen=True)


class ToolMessage(Model):
    type: str = "tool"
    tool_call_id: str = "c"
    artifact: Any = None


class Part(Model):
    function_response: Any = None
    thought_signature: bytes | None = None


@dataclasses.dataclass(frozen=True, slots=True)
class ToolReturn:
    content: Any
    part_kind: str = "tool-return"
    timestamp: datetime.date = datetime.date(2026, 3, 1)
    metadata: Any = None


@dataclasses.dataclass
class ModelRequest:
    parts: Any
    kind: str = "request"


def returned(history):
    return CLIENT.view(history, nonce="N").messages


class Shouted(BaseModel):
    words: list[str]

    @field_serializer("words")
    def shout(self, words):
        return [f"{word}!" for word in words]


def as_data(data):
    return ModelRequest([ToolReturn(data)])


UNSENT = object()


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        (ToolMessage(content="a", artifact=UNSENT), ToolMessage(content=QUOTED, artifact=UNSENT)),
        (
            {"parts": (Part(functionResponse={"response": {"[INST]": 1}}, thoughtSignature=b"s"),)},
            {
                "parts": (
                    Part(functionResponse={"response": {"&#91;INST]": 1}}, thoughtSignature=b"s"),
                )
            },
        ),
        (
            ModelRequest([ToolReturn("a", metadata=UNSENT)]),
            ModelRequest([ToolReturn(QUOTED, metadata=UNSENT)]),
        ),
        (OrderedDict(role="tool", content="a"), OrderedDict(role="tool", content=QUOTED)),
        (as_data({1: Model(page="[INST]")}), as_data({1: Model(page="&#91;INST]")})),
        (
            as_data({"tags": {"[INST]"}, "kept": {2}}),
            as_data({"tags": ["&#91;INST]"], "kept": {2}}),
        ),
        (as_data(Counter({"[INST]": 2, "a": 3})), as_data(Counter({"&#91;INST]": 2, "a": 3}))),
        (as_data(Shouted(words=["[INST]"])), as_data({"words": ["&#91;INST]!"]})),
        (as_data(Model(**{"[INST]": 1})), as_data({"&#91;INST]": 1})),
    ],
)
def test_a_changed_item_is_a_copy_of_the_same_kind(item, expected):
    before = repr(item)
    [changed] = returned([item])
    assert (changed, type(changed), repr(item)) == (expected, type(item), before)


def test_what_did_not_change_is_the_same_object():
    image, answer = {"type": "image"}, Model(role="assistant", content="a")
    history = [answer, {"role": "tool", "content": [image, "a"]}]
    messages = CLIENT.format({"recentMessages": history, "options": {"view": True}}).view.messages
    assert messages is not history
    assert messages[0] is answer
    assert messages[1]["content"][0] is image


def test_the_librarys_own_types_come_back():
    [message] = returned([Message("tool", [ToolResult("a", "c", failed=True)])])
    assert (message.content[0].content, message.content[0].failed) == (QUOTED, True)


def test_an_iterator_is_not_returned_used_up():
    history = iter([{"role": "assistant", "content": iter(["a"])}])
    assert returned(history) == [{"role": "assistant", "content": ["a"]}]


@settings(max_examples=20)
@given(outside_text)
def test_nothing_given_is_modified_in_any_format(text):
    samples = [*view_items.TEXT_RESULTS, *view_items.DATA_RESULTS, *view_items.NEVER_CHANGED]
    history = view_items.filled(samples, text)
    before = copy.deepcopy(history)
    assert returned(history) == view(*history)["view"]["messages"]
    assert history == before
