import pytest

from tests.support.replies import history, text

SIGNED = {"signature": "AAAA"}


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ({"type": "user_input", "content": [text("a")]}, ["user: a"]),
        ({"type": "system_input", "content": [text("a")]}, ["system: a"]),
        ({"type": "model_output", "content": [text("a"), text("b")]}, ["assistant: a\nb"]),
        ({"type": "model_output", "error": {"message": "a"}}, ["assistant: ", "[0].error"]),
        ({"type": "thought", "summary": [text("a")], **SIGNED}, ["assistant: [thought]", "[0]"]),
        (
            {"type": "function_call", "id": "c", "name": "f", "arguments": {"q": 1}},
            ['assistant: [tool_call id=c name=f] {"q":1}'],
        ),
        (
            {"type": "file_search_call", "id": "c", **SIGNED},
            ["assistant: [tool_call id=c name=file_search] "],
        ),
        (
            {"type": "lookup_call", "id": "c", "signature": "def f(x)"},
            ['assistant: [tool_call id=c name=lookup] {"signature":"def f(x)"}'],
        ),
        (
            {"type": "file_search_result", "call_id": "c", **SIGNED},
            ["assistant: [file_search_result]", "[0]"],
        ),
        (
            {"type": "agent_message", "author": "a", "content": [text("b", "input_text")]},
            ["assistant: b"],
        ),
    ],
)
def test_steps(step, expected):
    assert list(history(step)) == expected


@pytest.mark.parametrize(
    ("kind", "fields", "written"),
    [
        ("function", {"result": "a", "is_error": True}, "[tool_result id=c error] a"),
        ("function", {"result": [text("a"), text("b")]}, "[tool_result id=c] a\nb"),
        ("function", {"result": {"type": "a"}}, '[tool_result id=c] {"type":"a"}'),
        ("code_execution", {"result": "4", **SIGNED}, "[tool_result id=c] 4"),
        ("url_context", {"result": [{"url": "a"}]}, '[tool_result id=c] [{"url":"a"}]'),
        ("mcp_server_tool", {"result": [text("a")]}, "[tool_result id=c] a"),
        ("retrieval", {"is_error": True}, "[tool_result id=c error] "),
    ],
)
def test_results(kind, fields, written):
    assert history({"type": f"{kind}_result", "call_id": "c", **fields}) == (f"tool: {written}",)
