import json

import pytest

from tests.support.replies import accepted, history, reply_to, text

FUNCTION = {"name": "f", "arguments": '{"q": 1}'}
IMAGE = {"type": "image", "source": {"data": "AAAA"}}


@pytest.mark.parametrize(
    ("turn", "written"),
    [
        ({}, ""),
        ({"content": None, "name": "ann"}, "[name=ann] "),
        ({"content": [], "tool_calls": None, "text": "", "annotations": []}, ""),
        ({"content": "a", "timestamp": 1}, "a"),
        ({"content": [text("a"), text("b", "input_text"), text("c", "output_text")]}, "a\nb\nc"),
        ({"content": ["a", text(""), {"type": "refusal", "refusal": "no"}]}, "a\nno"),
        ({"content": None, "refusal": "no"}, "no"),
        (
            {"content": "a", "tool_calls": [{"id": "1", "function": FUNCTION}] * 2},
            'a\n[tool_call id=1 name=f] {"q": 1}\n[tool_call id=1 name=f] {"q": 1}',
        ),
        ({"toolCalls": [{"id": 7, "function": FUNCTION}]}, '[tool_call id=7 name=f] {"q": 1}'),
        (
            {"tool_calls": [{"id": "1", "type": "custom", "custom": {"name": "f", "input": "ls"}}]},
            "[tool_call id=1 name=f] ls",
        ),
        ({"tool_calls": [{"name": "f", "args": {"q": "날"}}]}, '[tool_call name=f] {"q":"날"}'),
        ({"function_call": FUNCTION}, '[tool_call name=f] {"q": 1}'),
        ({"functionCall": {"name": "f"}}, "[tool_call name=f] "),
        (
            {"content": [{"type": "function_call", "id": "x", "call_id": "1", **FUNCTION}]},
            '[tool_call id=1 name=f] {"q": 1}',
        ),
        (
            {"content": [text("a"), {"type": "tool_use", "id": "1", "name": "f", "input": {}}]},
            "a\n[tool_call id=1 name=f] {}",
        ),
        ({"tool_call_id": "1", "name": "f", "content": ""}, "[tool_result id=1] "),
        ({"toolCallId": "1", "content": [text("a"), text("b")]}, "[tool_result id=1] a\nb"),
        (
            {"content": [{"type": "tool_result", "tool_use_id": "1", "content": "a"}]},
            "[tool_result id=1] a",
        ),
        (
            {"content": [{"type": "tool_result", "tool_use_id": "1", "is_error": True}]},
            "[tool_result id=1 error] ",
        ),
        (  # Go's zero values
            {"content": "a", "tool_call_id": "", "function_call": {"name": "", "arguments": ""}},
            "a",
        ),
    ],
)
def test_turns(turn, written):
    reply = accepted({"messages": [{"role": "user", **turn}]})
    assert (reply["assembled_context"], reply["warnings"]) == (f"user: {written}", [])


@pytest.mark.parametrize(
    ("turn", "written", "path"),
    [
        ({"content": [text("a"), IMAGE]}, "a\n[image]", "content[1]"),
        ({"content": [{"type": "thinking", "thinking": "hm"}]}, "[thinking]", "content[0]"),
        ({"content": None, "audio": {"id": "a"}}, "[audio]", "audio"),
        (
            {"content": [{"type": "tool_result", "tool_use_id": "1", "content": [IMAGE]}]},
            "[tool_result id=1] [image]",
            "content[0].content[0]",
        ),
    ],
)
def test_other_parts_are_named_and_warned_about(turn, written, path):
    reply = accepted({"recentMessages": [{"role": "user", **turn}]})
    assert reply["assembled_context"] == f"user: {written}"
    assert reply["warnings"] == [{"code": "part_omitted", "path": f"recentMessages[0].{path}"}]


@pytest.mark.parametrize(
    ("turn", "expected"),
    [
        ({"role": "user", "name": "Ann", "content": text("a")}, "user: [name=Ann] a"),
        ({"role": "user", "name": {"first": "Ann"}, "content": "a"}, "user: a"),
        ({"role": "tool", "content": "7"}, "tool: 7"),
        ({"role": "function", "name": "f", "content": "7"}, "function: [tool_result name=f] 7"),
        ({"role": "tool", "content": "no", "status": "error"}, "tool: [tool_result error] no"),
        (
            {
                "role": "user",
                "isError": True,
                "content": [{"type": "tool_result", "content": "no"}],
            },
            "user: [tool_result error] no",
        ),
        ({"role": "assistant", "content": [], "id": "m", "type": "message"}, "assistant: "),
    ],
)
def test_speakers_and_failures(turn, expected):
    assert history(turn) == (expected,)


@pytest.mark.parametrize(
    ("output", "written"),
    [
        (0, "0"),
        (False, "false"),
        ({}, "{}"),
        ({"text": "a", "lang": "en"}, '{"text":"a","lang":"en"}'),
        ({"type": "file", "data": "mine"}, '{"type":"file","data":"mine"}'),
        ([{"fare": 1e-7}, None], '[{"fare":1e-07},null]'),
        ([text("a"), {"fare": 4}], 'a\n{"fare":4}'),
    ],
)
def test_a_tools_own_output_is_compact_json(output, written):
    turn = {"role": "tool", "tool_call_id": 1, "content": output}
    assert history(turn) == (f"tool: [tool_result id=1] {written}",)


@pytest.mark.parametrize("content", ["a", ""])
@pytest.mark.parametrize(
    "key", ["reasoning", "reasoning_content", "reasoningDetails", "structuredContent"]
)
def test_text_that_is_known_and_not_written_is_warned_of(key, content):
    turn = {"role": "assistant", "content": content, key: "hm"}
    assert history(turn) == (f"assistant: {content}", f"[0].{key}")


@pytest.mark.parametrize("kind", ["phone_call", "build_output"])
def test_a_tools_own_records_are_data_though_their_type_ends_as_a_providers_does(kind):
    turn = {"role": "tool", "tool_call_id": "1", "content": [{"type": kind, "notes": "refund"}]}
    assert history(turn) == (f'tool: [tool_result id=1] [{{"type":"{kind}","notes":"refund"}}]',)


def test_text_beside_what_is_written_is_reported_unless_it_repeats_it():
    calling = {"role": "assistant", "text": "b", "tool_calls": [{"name": "f"}]}
    assert history(calling) == ("assistant: [tool_call name=f] ", "[0].text")
    assert history({"role": "user", "content": "a", "text": "a"}) == ("user: a",)


@pytest.mark.parametrize(
    "turn",
    [
        {"role": "assistant", "content": "a b"},
        {"role": "model", "parts": [{"text": "a b"}]},
        {"type": "ai", "content": "a b"},
        {"kind": "response", "parts": [{"part_kind": "text", "content": "a b"}]},
    ],
)
def test_prose_under_a_key_that_is_not_read_is_warned_of(turn):
    others = {"tool_plan": "I shall look.", "channel": "web-7", "createdAt": "2026-03-01 10:00"}
    assert history(turn | others) == ("assistant: a b", "[0].tool_plan")


@pytest.mark.parametrize(
    "item",
    [
        {"type": "function_call", "call_id": "c", "name": "f", "arguments": "a b"},
        {"role": "assistant", "parts": [{"type": "steering-message", "parts": [text("a")]}]},
    ],
)
def test_prose_beside_a_call_or_a_steering_message_is_warned_of(item):
    assert history(item | {"tool_plan": "I shall look."})[1:] == ("[0].tool_plan",)


def test_a_repeat_of_the_content_is_no_loss():
    assert history({"role": "user", "content": "a b", "preview": "a b"}) == ("user: a b",)


def test_ollamas_tool_name_and_images():
    result = {"role": "tool", "content": "a", "tool_name": "f"}
    assert history(result, {"role": "user", "content": "b", "images": ["AAAA"]}) == (
        "tool: [tool_result name=f] a\nuser: b\n[image]",
        "[1].images[0]",
    )


@pytest.mark.parametrize(
    "record",
    [
        {"type": "flight", "eur": 90},
        {"type": "flight"},
        {"type": "file", "path": "a.md", "size": 3},
        {"type": "document", "pages": 3},
        {"type": "exam_result", "score": 3},
        {"type": "output_voltage", "volts": 3},
    ],
)
def test_a_tools_record_is_written_whole_whatever_its_type(record):
    result = {"role": "tool", "tool_call_id": "c", "content": [text("a"), record]}
    written = json.dumps(record, separators=(",", ":"))
    assert history(result) == (f"tool: [tool_result id=c] a\n{written}",)


@pytest.mark.parametrize(
    "part",
    [
        {"type": "image", "data": "AAAA", "caption": "a"},
        {"type": "input_image", "image_url": "a"},
        {"type": "video", "video": {"id": "a"}, "seconds": 3},
        {"type": "file-url", "url": "a", "mediaType": "application/pdf"},
        {"type": "thinking", "thinking": "a"},
    ],
)
def test_media_and_thinking_in_a_tools_output_are_still_left_out(part):
    result = {"role": "tool", "tool_call_id": "c", "content": [part]}
    assert history(result) == (f"tool: [tool_result id=c] [{part['type']}]", "[0].content[0]")


@pytest.mark.parametrize(
    ("error", "written"), [("It is down.", "It is down."), ({"a": 1}, '{"a":1}')]
)
@pytest.mark.parametrize("content", [{}, {"content": ""}])
def test_a_failed_tools_error_is_its_result_where_it_has_no_content(content, error, written):
    result = {"role": "tool", "toolCallId": "c", "error": error, **content}
    assert history(result) == (f"tool: [tool_result id=c error] {written}",)


def test_an_error_beside_a_tools_content_is_warned_of():
    result = {"role": "tool", "toolCallId": "c", "content": "{}", "error": "Timeout"}
    assert history(result) == ("tool: [tool_result id=c] {}", "[0].error")


@pytest.mark.parametrize("kind", ["text", "refusal", "tool_use"])
def test_a_tools_record_may_have_the_type_of_a_part(kind):
    result = {"role": "tool", "tool_call_id": "c", "content": [{"type": kind, "value": "hi"}]}
    assert history(result) == (f'tool: [tool_result id=c] {{"type":"{kind}","value":"hi"}}',)


_FORMAT = {"type": "json_schema", "schema": {"description": "A fare.", "items": {"const": "a b"}}}


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        ({"role": "system", "content": [], "output_config": {"effort": "low"}}, ("system: ",)),
        ({"role": "system", "output_config": {"format": _FORMAT}}, ("system: ",)),
        ({"role": "system", "tool_choice": "auto"}, ("system: ", "[0].tool_choice")),
        ({"role": "assistant", "content": None, "provider": "openai"}, ("assistant: ",)),
        ({"role": "assistant", "content": "", "encryptedValue": "AAAA"}, ("assistant: ",)),
        ({"role": "user", "payload": {"question": "hi"}}, ("user: ", "[0].payload")),
        (
            {"type": "configuration_update", "text": {"format": _FORMAT}},
            ("assistant: [configuration_update]", "[0]"),
        ),
    ],
)
def test_an_item_that_only_sets_an_option_is_accepted(item, expected):
    assert history(item) == expected


@pytest.mark.parametrize(
    "item",
    [
        {"role": "system", "rule": "Be brief."},
        {"role": "system", "payload": {"rule": "Be brief."}},
        {"role": "system", "payload": {"text": "Brief."}},
        {"role": "user", "data": {"seat": 3}},
        {"role": "tool", "observation": {"celsius": 3}},
        {"type": "TextMessage", "text": {"value": "Hi"}},
    ],
)
def test_an_object_that_holds_text_or_a_tools_output_is_no_option(item):
    assert reply_to({"messages": [item]})["error"]["code"] == "invalid_request"


def test_prose_further_inside_a_key_that_is_not_read_is_warned_of():
    turn = {"role": "user", "content": "And Sunday?"}
    assert history(turn | {"files": [{"content": "Closed all day."}]})[1:] == ("[0].files",)
    assert history(turn | {"copy": [{"text": "And Sunday?", "title": "My notes"}]})[1:] == ()
