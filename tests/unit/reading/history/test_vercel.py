import pytest

from tests.support.replies import history, text

IDS = {"toolCallId": "c", "toolName": "f"}
CALL = "assistant: [tool_call id=c name=f] {}"


@pytest.mark.parametrize(
    ("fields", "written"),
    [
        ({"output": {"type": "text", "value": "a"}}, "] a"),
        ({"output": {"type": "json", "value": [{"type": "x"}]}}, '] [{"type":"x"}]'),
        ({"output": {"type": "content", "value": [text("a")]}}, "] a"),
        ({"output": {"type": "error-text", "value": "a"}}, " error] a"),
        ({"output": {"type": "error-json", "value": {}}}, " error] {}"),
        ({"output": {"type": "execution-denied", "reason": "a"}}, " error] a"),
        (
            {"output": {"type": "text", "value": "a", "mine": 1}},
            '] {"type":"text","value":"a","mine":1}',
        ),
        ({"result": [], "isError": True}, " error] []"),
        ({"type": "tool-error", "error": "a"}, " error] a"),
    ],
)
def test_model_messages(fields, written):
    assert history(
        {"role": "assistant", "content": [{"type": "tool-call", "input": {}, **IDS}]},
        {"role": "tool", "content": [{"type": "tool-result", **IDS} | fields]},
    ) == (f"{CALL}\ntool: [tool_result id=c{written}",)


@pytest.mark.parametrize("named", [{"type": "tool-f"}, {"type": "dynamic-tool", "toolName": "f"}])
@pytest.mark.parametrize(
    ("fields", "written"),
    [
        ({"state": "input-available"}, ""),
        ({"state": "output-available", "output": {"a": 1}}, '\n[tool_result id=c] {"a":1}'),
        ({"state": "output-error", "errorText": "a"}, "\n[tool_result id=c error] a"),
        ({"state": "output-denied", "approval": {"reason": "a"}}, "\n[tool_result id=c error] a"),
    ],
)
def test_ui_messages(named, fields, written):
    parts = [{"type": "step-start"}, {"toolCallId": "c", "input": {}, **named, **fields}]
    assert history({"id": "1", "role": "assistant", "parts": parts}) == (CALL + written,)


def test_older_and_other_ui_parts():
    invocation = {"state": "result", "args": {}, "result": "a", **IDS}
    parts = [{"type": "tool-invocation", "toolInvocation": invocation}, text("hm", "reasoning")]
    assert history({"role": "assistant", "content": "", "parts": parts}) == (
        f"{CALL}\n[tool_result id=c] a\n[reasoning]",
        "[0].parts[1]",
    )


def test_an_empty_output_does_not_hide_the_error():
    part = {"type": "tool-f", "toolCallId": "1", "state": "output-error", "output": ""}
    [context] = history({"role": "assistant", "parts": [part | {"errorText": "down"}]})
    assert context.endswith("[tool_result id=1 error] down")


def test_a_steering_message_is_the_users_turn():
    steering = {"type": "steering-message", "id": "s", "parts": [text("Stop.")]}
    item = {"role": "assistant", "parts": [text("a"), text("b"), steering, text("c")]}
    assert history(item) == ("assistant: a\nb\nuser: Stop.\nassistant: c",)


def test_output_and_an_error_are_both_written():
    part = {"type": "tool-f", "toolCallId": "c", "state": "output-error", "input": {}}
    item = {"role": "assistant", "parts": [part | {"output": "Half.", "errorText": "Cut off."}]}
    assert history(item)[0].endswith("[tool_result id=c error] Half.\nCut off.")
