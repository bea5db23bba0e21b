import pytest

from tests.support.replies import history, text

CALL = {"name": "f", "args": {"q": 1}, "id": "c", "type": "tool_call"}
CLASSES = {"human": "HumanMessage", "ai": "AIMessageChunk", "tool": "ToolMessage"}
FORMS = [
    lambda kind, fields: {"type": kind, "id": "x", "additional_kwargs": {}, **fields},
    lambda kind, fields: {"type": CLASSES[kind], **fields},
    lambda kind, fields: {"type": kind, "data": fields},
    lambda kind, fields: {"lc": 1, "type": "constructor", "id": [CLASSES[kind]], "kwargs": fields},
]


@pytest.mark.parametrize("form", FORMS)
def test_every_way_to_serialise_a_message(form):
    assert history(
        form("human", {"content": "Hi", "name": "Ann"}),
        form("ai", {"content": "", "tool_calls": [CALL], "response_metadata": {"model": "m"}}),
        form("tool", {"content": "no", "tool_call_id": "c", "name": "f", "status": "error"}),
    ) == (
        'user: [name=Ann] Hi\nassistant: [tool_call id=c name=f] {"q":1}\n'
        "tool: [tool_result id=c error] no",
    )


@pytest.mark.parametrize("part", [CALL, {"type": "tool_use", "id": "c", "name": "f", "input": {}}])
def test_a_call_listed_twice_is_written_once_with_its_arguments(part):
    message = {"type": "ai", "content": [part, text("a")], "tool_calls": [CALL]}
    assert history(message) == ('assistant: [tool_call id=c name=f] {"q":1}\na',)


def test_invalid_calls_and_standard_blocks():
    content = [
        text("a", "text-plain"),
        {"type": "server_tool_call", "id": "s", "name": "g", "args": {}},
        {"type": "server_tool_result", "tool_call_id": "s", "status": "error", "output": [1]},
    ]
    message = {"type": "ai", "content": content, "invalid_tool_calls": [CALL | {"args": "{q"}]}
    assert history(message) == (
        "assistant: a\n[tool_call id=s name=g] {}\n[tool_result id=s error] [1]\n"
        "[tool_call id=c name=f] {q",
    )


def test_the_providers_copy_of_the_calls_is_warned_of_only_if_they_are_not_written():
    message = {"type": "ai", "content": "", "additional_kwargs": {"tool_calls": [CALL]}}
    assert history(message) == ("assistant: ", "[0].additional_kwargs.tool_calls")
    assert len(history(message | {"tool_calls": [CALL]})) == 1


@pytest.mark.parametrize("other", ["f", "g"])
def test_different_calls_under_one_id_both_stay(other):
    calls = {
        "tool_calls": [{"id": "c", "name": "f", "args": {}}],
        "invalid_tool_calls": [{"id": "c", "name": other, "args": "{bad"}],
    }
    part = {"type": "tool_use", "id": "c", "name": "h", "input": "a"}
    assert history({"type": "ai", "content": [part], **calls}) == (
        "assistant: [tool_call id=c name=h] a\n"
        "[tool_call id=c name=f] {}\n"
        f"[tool_call id=c name={other}] {{bad",
    )
