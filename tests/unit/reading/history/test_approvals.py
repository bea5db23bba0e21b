"""A user's "no" is never lost."""

import pytest

from tests.support.replies import history, view

CALL = {"toolCallId": "c", "toolName": "f", "input": {}}
WRITTEN = "assistant: [tool_call id=c name=f] {}"
REASONS = [({"reason": "No."}, "No."), ({}, "denied"), ({"reason": ""}, "denied")]


def asked_in_model_messages(answer):
    request = {"type": "tool-approval-request", "approvalId": "a", "toolCallId": "c"}
    response = {"type": "tool-approval-response", "approvalId": "a", **answer}
    return [
        {"role": "assistant", "content": [{"type": "tool-call", **CALL}, request]},
        {"role": "tool", "content": [response]},
    ]


def asked_by_an_mcp_server(answer):
    return [
        {"type": "mcp_approval_request", "id": "c", "name": "f", "arguments": "{}"},
        {"type": "mcp_approval_response", "approval_request_id": "c", **answer},
    ]


@pytest.mark.parametrize(("reason", "written"), REASONS)
def test_a_denial_is_the_calls_failed_result(reason, written):
    result = f"[tool_result id=c error] {written}"
    for state in ("approval-responded", "output-denied"):
        part = {"type": "tool-f", "state": state, "approval": {"approved": False, **reason}, **CALL}
        assert history({"role": "assistant", "parts": [part]}) == (f"{WRITTEN}\n{result}",)

    output = {"type": "tool-result", "output": {"type": "execution-denied", **reason}, **CALL}
    assert history({"role": "tool", "content": [output]}) == (f"tool: {result}",)
    assert history(*asked_in_model_messages({"approved": False, **reason})) == (
        f"{WRITTEN}\n[tool-approval-request]\ntool: {result}",
        "[0].content[1]",
    )
    denied = asked_by_an_mcp_server({"approve": False, **reason})
    assert history(*denied) == (f"{WRITTEN}\ntool: {result}",)


def test_an_approval_is_no_result():
    part = {"type": "tool-f", "state": "approval-responded", "approval": {"approved": True}, **CALL}
    assert history({"role": "assistant", "parts": [part]}) == (WRITTEN,)
    assert "tool_result" not in history(*asked_in_model_messages({"approved": True}))[0]
    assert "tool_result" not in history(*asked_by_an_mcp_server({"approve": True}))[0]


@pytest.mark.parametrize("approved", [False, True])
def test_a_view_leaves_the_users_answer_as_it_is(approved):
    items = [
        *asked_in_model_messages({"approved": approved, "reason": "a<b"}),
        *asked_by_an_mcp_server({"approve": approved, "reason": "a<b"}),
    ]
    reply = view(*items)
    assert (reply["view"]["messages"], reply["warnings"]) == (items, [])


@pytest.mark.parametrize(
    "output",
    [{"type": "execution-denied", "reason": "a<b"}, {"type": "error-text", "value": "a<b"}],
)
def test_a_denial_that_vercel_repeats_as_a_result_is_written_once(output):
    result = {"role": "tool", "content": [{"type": "tool-result", "output": output, **CALL}]}
    items = [*asked_in_model_messages({"approved": False, "reason": "a<b"}), result]
    assert history(*items)[0].count("[tool_result id=c error] a<b") == 1
    assert history(result, *items[:2])[0].count("[tool_result id=c error] a<b") == 2
    assert view(*items)["view"]["messages"] == items
