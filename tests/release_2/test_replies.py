import json
from pathlib import Path

import pytest

from tests.release_1.surface import comparable, replies_to
from tests.release_2 import seeded_requests

RECORDED = Path(__file__).with_name("replies.jsonl").read_bytes().splitlines()
REFUSED = {
    "options.wrap_tool_results": {"options": {"wrap_tool_results": "yes"}},
    "options.memory_attributes": {"options": {"memory_attributes": ["a"] * 17}},
    "options.memory_attributes[0]": {"options": {"memory_attributes": ["nonce"]}},
    "messages[0].content": {"messages": [{"role": "user", "blocks": ["Which seat?"]}]},
}


def test_requests_get_the_recorded_replies_and_lose_no_warning():
    replies = replies_to("\n".join(seeded_requests.json_lines()))
    for line, recorded in zip(replies, RECORDED, strict=True):
        reply, expected = comparable(line, recorded)
        assert reply == expected


def test_refusals_keep_their_code_and_place():
    replies = replies_to("\n".join(map(json.dumps, REFUSED.values())))
    errors = [json.loads(reply)["error"] for reply in replies]
    assert [(error["code"], error["details"][0]["path"]) for error in errors] == [
        ("invalid_request", path) for path in REFUSED
    ]


@pytest.mark.parametrize("setting", ["harden", "wrap_tool_results"])
def test_a_setting_does_what_its_option_did(setting):
    requests = map(json.loads, seeded_requests.json_lines())
    pairs = [pair for pair in zip(requests, RECORDED, strict=True) if pair[0]["options"][setting]]
    for request, _ in pairs:
        del request["options"][setting]
    replies = replies_to(json.dumps([request for request, _ in pairs]), **{setting: True})
    assert len(replies) > 50
    for line, (_, recorded) in zip(replies, pairs, strict=True):
        reply, expected = comparable(line, recorded)
        assert reply == expected
