import json

import pytest

from tests.support.stage import run_command


def request_with_result(text):
    request = {"messages": [{"role": "tool", "content": text}], "options": {"view": True}}
    return json.dumps(request).encode()


@pytest.mark.parametrize("command", ["format", "send"])
def test_a_view_is_printed_as_json(served, command):
    printed = json.loads(served.command(command, "-", stdin=request_with_result("é")).stdout)
    assert list(printed) == ["system", "notice", "messages", "state"]
    assert printed["messages"] == [{"role": "tool", "content": '"é"'}]


def test_an_operators_control_tokens_are_escaped_in_it():
    request = request_with_result("Free.[stop]")
    done = run_command("format", "-", stdin=request, control_tokens='["[stop]"]')
    assert json.loads(done.stdout)["messages"][0]["content"] == r'"Free.\u005bstop]"'
