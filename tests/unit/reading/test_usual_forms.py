import itertools

import pytest

from ibex_formatter.formatting.history import TurnWriter
from ibex_formatter.reading.history.reader import Reader
from ibex_formatter.reading.memories import MemoryReader
from tests.support.conversations import FORMATS
from tests.support.replies import memory, reply_to

ANTHROPIC = FORMATS["anthropic"]
FUNCTION = {"name": "f", "arguments": "{}"}
CALLS = [
    {"id": "c", "type": "function", "function": FUNCTION},
    {"id": "", "function": FUNCTION | {"id": "inner"}},
    {"id": "c", "function": FUNCTION, "custom": FUNCTION},
    {"id": "c", "function": FUNCTION | {"arguments": ""}, "parameters": "lost"},
]
TURN_FIELDS = {
    "role": ["assistant", "tool", "", 1],
    "content": [None, "", "a", ["a"]],
    "tool_call_id": [None, "", "c", 7],
    "tool_calls": [None, [], *[[call] for call in CALLS]],
    "name": [None, "n"],
    "status": [None, "error"],
}
PART_FIELDS = {
    "type": ["text", "tool_use", "tool_result"],
    "text": [None, "", "a"],
    "id": [None, "c", 7],
    "name": [None, "f"],
    "input": [None, {}, {"a": 0.1}, "a"],
    "tool_use_id": [None, "c"],
    "content": [None, "", "a", ["a"]],
    "is_error": [None, False, True],
}
TEXTS = [[{"text": "a"}], [{"type": "output_text", "text": "a"}], [{"text": ""}], [{"text": 1}]]
ANSWER_FIELDS = {
    "role": [None, "assistant", "model", "user"],
    "type": [None, "message", "model_output", "user_input"],
    "content": [None, *TEXTS, [{"type": "reasoning", "text": "a"}]],
    "parts": [None, *TEXTS, [{"text": "a", "thought": True}]],
    "name": [None, "n"],
}
MEMORY_FIELDS = {
    "memory_id": [None, "m", 7],
    "id": [None, "i"],
    "category": [None, "factual", 1],
    "content": [None, "", "a"],
    "text": [None, "b", "b c"],
    "hit": [None, True, memory("h")],
    "node": [None, memory("n")],
}
RETIRED_FIELDS = {
    "invalid_at": [None, "", "May"],
    "expiredAt": [None, "June"],
    "metadata": [None, "a", {"source": "a"}, {"expired_at": "July"}],
    "composite_score": [None, 0.5],
    "rank": [None, 1],
    "source": [None, "vector", "longer prose"],
}


def combinations(fields):
    return [
        {name: value for name, value in zip(fields, values, strict=True) if value is not None}
        for values in itertools.product(*fields.values())
    ]


def memories_with(extras):
    flat = [memory() | extra for extra in extras]
    return flat + [{"hit": item} for item in flat] + [{"hit": memory()} | extra for extra in extras]


def turns_of_parts(parts):
    return [{"role": "user", "content": [part]} for part in parts if len(part) <= 5]


@pytest.mark.parametrize(
    ("key", "items", "shortcut"),
    [
        ("messages", combinations(TURN_FIELDS), "usual_turn"),
        ("messages", turns_of_parts(combinations(PART_FIELDS)), "usual_turn"),
        ("messages", combinations(ANSWER_FIELDS), "usual_turn"),
        ("memories", combinations(MEMORY_FIELDS), "usual_memory"),
        ("memories", memories_with(combinations(RETIRED_FIELDS)), "usual_memory"),
    ],
)
def test_a_shortcut_gives_what_the_shapes_give(monkeypatch, key, items, shortcut):
    with_shortcut = [reply_to({key: [item], "nonce": "N"}) for item in items]
    monkeypatch.setattr(f"ibex_formatter.reading.request.{shortcut}", lambda _: None)
    assert with_shortcut == [reply_to({key: [item], "nonce": "N"}) for item in items]


@pytest.mark.parametrize(
    "request_",
    [
        {"messages": [{"role": "user", "content": "a"}]},
        {"messages": [{"role": "assistant", "content": None, "tool_calls": CALLS[:1]}]},
        {"messages": [{"role": "assistant", "content": "a", "tool_calls": CALLS[:1] * 2}]},
        {"messages": [{"role": "tool", "content": "a", "tool_call_id": "c"}]},
        {"messages": [{"role": "tool", "content": "", "tool_call_id": "c", "name": "f"}]},
        {"messages": [ANTHROPIC.user("a"), ANTHROPIC.call("c"), ANTHROPIC.result("c", "a")]},
        {"messages": [{"role": "model", "parts": TEXTS[0]}]},
        {"messages": [{"type": "message", "role": "assistant", "content": TEXTS[1]}]},
        {"memories": [memory()]},
        {"packed": {"memories": [{"hit": memory() | {"score": 1}, "composite_score": 0.5}]}},
    ],
)
def test_the_usual_forms_never_reach_a_shape(monkeypatch, request_):
    expected = reply_to(request_ | {"nonce": "N"})
    monkeypatch.delattr(Reader, "turns")
    monkeypatch.delattr(MemoryReader, "read")
    monkeypatch.delattr(TurnWriter, "_content")
    assert reply_to(request_ | {"nonce": "N"}) == expected
    assert expected["assembled_context"]
