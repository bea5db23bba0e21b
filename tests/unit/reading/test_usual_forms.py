import itertools

import pytest

from tests.support.replies import memory, reply_to
from worker.reading.history.reader import Reader
from worker.reading.memories import MemoryReader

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
MEMORY_FIELDS = {
    "memory_id": [None, "m", 7],
    "id": [None, "i"],
    "category": [None, "factual", 1],
    "content": [None, "", "a"],
    "text": [None, "b"],
    "hit": [None, True, memory("h")],
    "node": [None, memory("n")],
}


@pytest.mark.parametrize(
    ("key", "fields", "shortcut"),
    [("messages", TURN_FIELDS, "usual_turn"), ("memories", MEMORY_FIELDS, "usual_memory")],
)
def test_a_shortcut_gives_what_the_shapes_give(monkeypatch, key, fields, shortcut):
    items = [
        {name: value for name, value in zip(fields, values, strict=True) if value is not None}
        for values in itertools.product(*fields.values())
    ]
    with_shortcut = [reply_to({key: [item], "nonce": "N"}) for item in items]
    monkeypatch.setattr(f"worker.reading.request.{shortcut}", lambda _: None)
    assert with_shortcut == [reply_to({key: [item], "nonce": "N"}) for item in items]


@pytest.mark.parametrize(
    "request_",
    [
        {"messages": [{"role": "user", "content": "a"}]},
        {"messages": [{"role": "assistant", "content": None, "tool_calls": CALLS[:1]}]},
        {"messages": [{"role": "assistant", "content": "a", "tool_calls": CALLS[:1] * 2}]},
        {"messages": [{"role": "tool", "content": "a", "tool_call_id": "c"}]},
        {"messages": [{"role": "tool", "content": "", "tool_call_id": "c", "name": "f"}]},
        {"memories": [memory()]},
        {"packed": {"memories": [{"hit": memory() | {"score": 1}, "composite_score": 0.5}]}},
    ],
)
def test_the_usual_forms_never_reach_a_shape(monkeypatch, request_):
    expected = reply_to(request_ | {"nonce": "N"})
    monkeypatch.delattr(Reader, "turns")
    monkeypatch.delattr(MemoryReader, "read")
    assert reply_to(request_ | {"nonce": "N"}) == expected
    assert expected["assembled_context"]
