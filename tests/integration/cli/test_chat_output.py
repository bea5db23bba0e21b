import json

import pytest


@pytest.mark.parametrize("command", ["format", "send"])
def test_the_chat_form_is_printed_as_json(served, command):
    request = {"messages": [{"role": "tool", "content": "é"}], "nonce": "N"}
    body = json.dumps(request | {"options": {"chat": True}}).encode()
    printed = json.loads(served.command(command, "-", stdin=body).stdout)
    assert list(printed) == ["system", "messages"]
    assert printed["messages"][0]["content"] == '<ibex_memory nonce="N">\n"é"\n</ibex_memory>'
