"""Requests get the replies that the last release gave them."""

import json
from pathlib import Path

import pytest

from tests.support.stage import run_command

LINES = Path(__file__).with_name("replies.jsonl").read_bytes().splitlines()


def recorded():
    return [json.loads(line) for line in LINES]


def assert_same_replies(cases, **settings):
    requests = json.dumps([case["request"] for case in cases]).encode()
    replies = run_command("format", "--json", "-", stdin=requests, **settings).stdout.splitlines()
    for case, reply in zip(cases, map(json.loads, replies), strict=True):
        expected = promised(case["reply"])
        assert without_new_fields(promised(reply), expected) == expected, case["name"]
        assert warnings_in(reply) >= warnings_in(case["reply"]), case["name"]


def promised(reply):
    """Less what a release may reword or add to. What is the caller's own is compared as text."""
    kept = reply | {"warnings": None, "metadata": json.dumps(reply.get("metadata"))}
    if error := reply.get("error"):
        kept["error"] = [error["code"], *(detail["path"] for detail in error["details"])]
    if view := reply.get("view"):
        kept["view"] = json.dumps(view["messages"])
    return kept


def without_new_fields(value, expected):
    if type(value) is type(expected) is dict:
        shared = value.keys() & expected.keys()
        return {key: without_new_fields(value[key], expected[key]) for key in shared}
    if type(value) is type(expected) is list and len(value) == len(expected):
        return list(map(without_new_fields, value, expected))
    return value


def warnings_in(reply):
    return {(warning["code"], warning.get("path")) for warning in reply.get("warnings", ())}


def test_requests_get_the_recorded_replies_and_lose_no_warning():
    assert_same_replies(recorded())


@pytest.mark.parametrize("option", ["harden", "wrap_tool_results", "compact"])
def test_a_setting_does_what_its_option_did(option):
    cases = [case for case in recorded() if case["request"].get("options", {}).get(option) is True]
    assert len(cases) > 10
    for case in cases:
        del case["request"]["options"][option]
    assert_same_replies(cases, **{option: True})
