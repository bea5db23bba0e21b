import json

import pytest
from hypothesis import given
from jsonschema import Draft202012Validator

from tests.support.replies import NOTICE, block, memory, reply_to
from tests.support.strategies import json_values
from worker.wire.schemas import request_schema

SCHEMA = Draft202012Validator(request_schema())
FUNCTION = {"name": "f", "arguments": '{"q": 1}'}
IMAGE = {"type": "image", "source": {"data": "AAAA"}}


def accepted(request):
    SCHEMA.validate(request)
    return reply_to(request)


def text(words, kind="text"):
    return {"type": kind, "text": words}


@pytest.mark.parametrize(
    ("turn", "written"),
    [
        ({}, ""),
        ({"content": None, "name": "ann"}, ""),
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
            "[tool_result id=1] ",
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
    "fields",
    [
        {"memories": [memory("7") | {"hit": True}]},
        {"memories": [{"hit": memory("7"), "composite_score": float("nan")}]},
        {"packed": {"memories": [memory("7") | {"hit": None}], "path": "dp"}, "memories": None},
        {"packed": {"memories": [{"id": 1, "hit": memory(7) | {"rank": [1]}}]}},
        {"memories": [{"id": 7, "memory_id": None, "category": " FACTUAL ", "content": "x"}]},
        {"memories": [{"memoryId": "7", "category": "factual", "content": "x"}]},
        {"memories": [memory("7")], "messages": None, "recent_messages": [{"role": ""}]},
        {"memories": [memory("7")], "directive": None, "options": {"harden": None}, "tools": None},
    ],
)
def test_every_form_of_a_memory_gives_the_same_block(fields):
    assert accepted({"nonce": "N", **fields})["assembled_context"] == f"{NOTICE}\n\n{block('7')}"


@given(json_values)
def test_tool_objects_are_spelt_as_json_dumps_spells_them(value):
    schema = {"z": value, "a": [2**70 if value is None else 1, "\x7f\u2028/"]}
    reply = reply_to({"toolSchemas": [schema]})
    try:
        expected = json.dumps(schema, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    except ValueError:
        assert reply["error"]["details"][0]["path"] == "toolSchemas[0]"
    else:
        whole = expected.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        assert reply["assembled_context"] == whole


def test_a_packer_that_chose_nothing_may_leave_its_list_out():
    assert accepted({"packed": {"excluded_ids": ["m"], "stats": {"n": 1}}})["status"] == "ok"


@pytest.mark.parametrize(
    ("words", "label"),
    [("谢谢", "GBK"), ("책", "euc-kr"), ("東京", "iso-2022-jp"), ("ї", "koi8-u"), ("ก", "cp874")],
)
def test_a_named_charset_wins_over_bytes_that_happen_to_be_utf8(words, label):
    assert reply_to(f'{{"tools": ["{words}"]}}'.encode(label), label)["assembled_context"] == words


def test_metadata_comes_back_exactly():
    metadata = {"big": 2**80, "small": 1e-7, "null": None, "nested": [{"é": []}]}
    assert accepted({"metadata": metadata})["metadata"] == metadata
    assert reply_to({"metadata": metadata, "nonce": 1})["metadata"] == metadata
    assert accepted({})["metadata"] == {}


@pytest.mark.parametrize(
    ("charset", "label"),
    [
        *[("utf-8", label) for label in (None, "UTF-8", "utf8", "identity", "us-ascii", "latin1")],
        *[(charset, None) for charset in ("utf-8-sig", "utf-16", "utf-32", "utf-16-le")],
        ("utf-16", "utf-8"),
        ("utf-16-be", "UTF-16BE"),
        ("cp1252", "Windows-1252"),
    ],
)
def test_encodings(charset, label):
    body = '{"tools": ["café €"]}\r\n'.encode(charset)
    assert reply_to(body, label)["assembled_context"] == "café €"
