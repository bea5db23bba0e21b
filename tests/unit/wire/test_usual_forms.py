import itertools

import pytest

from tests.support.replies import memory, reply_to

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
    monkeypatch.setattr(f"worker.wire.request.{shortcut}", lambda _: None)
    assert with_shortcut == [reply_to({key: [item], "nonce": "N"}) for item in items]
