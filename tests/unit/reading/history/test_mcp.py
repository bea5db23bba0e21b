import pytest

from tests.support.replies import history, text

HOLDERS = [
    lambda result: {"role": "tool", "tool_call_id": "c", **result},
    lambda result: {"role": "tool", "tool_call_id": "c", "content": result},
    lambda result: {"type": "function_call_output", "call_id": "c", "output": result},
    lambda result: {
        "role": "tool",
        "parts": [{"functionResponse": {"id": "c", "response": result}}],
    },
]


@pytest.mark.parametrize("hold", HOLDERS)
@pytest.mark.parametrize(
    ("result", "written", "omitted"),
    [
        ({"content": [text("a")], "isError": True}, " error] a", 0),
        ({"content": [{"type": "resource", "resource": {"uri": "u", "text": "a"}}]}, "] a", 0),
        ({"content": [{"type": "resource", "resource": {"blob": "AAAA"}}]}, "] [resource]", 1),
        ({"content": [], "structuredContent": {"a": 1}}, '] {"a":1}', 0),
        ({"content": [text("a")], "structuredContent": {"a": 1}}, "] a", 1),
    ],
)
def test_a_result_in_any_format(hold, result, written, omitted):
    context, *paths = history(hold(result))
    assert (context, len(paths)) == (f"tool: [tool_result id=c{written}", omitted)
