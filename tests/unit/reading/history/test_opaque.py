import json

import pytest

from tests.support.replies import history

CIPHERTEXT = "QUFB" * 10
SERVER = {"type": "mcp", "server_label": "s"}


def written(**item):
    return json.loads(history({"call_id": "c", **item})[0].partition("] ")[2])


@pytest.mark.parametrize(
    ("member", "is_removed"),
    [
        ({"encrypted_content": "a"}, True),
        ({"encryptedBlob": CIPHERTEXT}, True),
        ({"url": f"data:image/png;base64,{CIPHERTEXT}"}, True),
        ({"Authorization": "Bearer a"}, True),
        ({"stdout": "data:image/png;base64,AAAA\ntotal=42"}, False),
        ({"encrypted": True}, False),
        ({"encrypted_disks": "sda1 and sda2"}, False),
        ({"base64": False}, False),
        ({"authorization": "given by the board"}, False),
    ],
)
def test_only_what_is_wholly_opaque_leaves_a_providers_result(member, is_removed):
    output = {"n": 1} | member
    assert written(type="url_context_result", result=output) == ({"n": 1} if is_removed else output)
    assert written(type="function_result", result=output) == output


@pytest.mark.parametrize("execution", ["server", "client"])
def test_an_mcp_servers_credentials_are_not_written(execution):
    schema = {"type": "function", "parameters": {"authorization": {"type": "string"}}}
    tools = [SERVER | {"authorization": "secret", "headers": {"X-Key": "secret"}}, schema]
    assert written(type="tool_search_output", execution=execution, tools=tools) == [SERVER, schema]
