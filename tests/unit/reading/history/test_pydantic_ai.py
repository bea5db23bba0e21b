import pytest

from tests.support.replies import history, reply_to

IMAGE = {"kind": "binary", "data": "AAAA", "media_type": "image/png"}
IDS = {"tool_name": "f", "tool_call_id": "c"}


def message(kind, *parts):
    return {"kind": kind, "parts": [{"part_kind": name, **fields} for name, fields in parts]}


@pytest.mark.parametrize(
    ("kind", "fields", "written"),
    [
        ("system-prompt", {"content": "a"}, "system: a"),
        ("user-prompt", {"content": ["a", {"kind": "cache-point"}, "b"]}, "user: a\nb"),
        ("tool-return", {"content": ["a"], **IDS}, 'tool: [tool_result id=c] ["a"]'),
        ("tool-return", {"outcome": "denied", **IDS}, "tool: [tool_result id=c error] denied"),
        (
            "retry-prompt",
            {"content": [{"msg": "a"}], **IDS},
            'tool: [tool_result id=c error] [{"msg":"a"}]',
        ),
        ("retry-prompt", {"content": "a", "tool_name": None, "tool_call_id": "c"}, "user: a"),
    ],
)
def test_each_part_of_a_request_is_a_turn(kind, fields, written):
    assert history(message("request", (kind, fields), (kind, fields))) == (f"{written}\n{written}",)


def test_a_response_is_one_turn():
    response = message(
        "response",
        ("thinking", {"content": "hm"}),
        ("text", {"content": "a"}),
        ("builtin-tool-call", {"args": "{ }", **IDS}),
        ("builtin-tool-return", {"content": {"encrypted_content": "AAAA", "b": 1}, **IDS}),
    )
    assert history(response) == (
        'assistant: [thinking]\na\n[tool_call id=c name=f] { }\n[tool_result id=c] {"b":1}',
        "[0].parts[0]",
    )


def test_media_and_instructions_are_warned_of():
    request = message(
        "request",
        ("user-prompt", {"content": [IMAGE]}),
        ("tool-return", {"content": ["a", IMAGE], **IDS}),
    )
    assert history(request | {"instructions": "Be brief."}) == (
        "user: [binary]\ntool: [tool_result id=c] a\n[binary]",
        *("[0].instructions", "[0].parts[0].content[0]", "[0].parts[1].content[1]"),
    )


def test_a_warning_names_the_item_though_it_became_several_turns():
    request = message("request", *[("user-prompt", {"content": "\0"})] * 3)
    reply = reply_to({"messages": [request, {"role": "user", "content": "\0"}]})
    assert [w["path"] for w in reply["warnings"]] == ["messages[0].parts", "messages[1].content"]


def test_a_prompt_for_one_request_expires_at_the_next():
    once = message("request", ("system-prompt", {"content": "a", "scope": "request"}))
    answer = message("response", ("text", {"content": "b"}))
    assert history(once, answer, once, once) == (
        "system: [expired]\nassistant: b\nsystem: a\nsystem: a",
        "[0].parts[0]",
    )


def test_instructions_are_warned_of_once():
    request = message("request", ("user-prompt", {"content": "a"})) | {"instructions": "Be brief."}
    assert history(request, request) == ("user: a\nuser: a", "[0].instructions")
