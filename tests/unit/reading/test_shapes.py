import json

import pytest
from hypothesis import given

from tests.support.replies import NOTICE, accepted, block, memory, reply_to, text
from tests.support.strategies import json_values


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
    schema = {"z": value, "a": [2**70 if value is None else 1, "\x1f\u2028/"]}
    reply = reply_to({"toolSchemas": [schema]})
    try:
        expected = json.dumps(schema, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    except ValueError:
        assert reply["error"]["details"][0]["path"] == "toolSchemas[0]"
    else:
        whole = expected.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        is_escaped = {warning["code"] for warning in reply["warnings"]} - {"broken_unicode"}
        assert is_escaped or reply["assembled_context"] == whole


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


@pytest.mark.parametrize(
    "directive",
    [
        [text("a"), text("b")],
        ["a", {"cachePoint": {"type": "default"}}, {"text": "b"}],
        {"role": "user", "parts": [{"text": "a"}, {"text": "b"}]},
        {"type": "system", "content": [text("a\nb")]},
    ],
)
def test_a_providers_system_prompt_is_a_directive(directive):
    assert (
        accepted({"nonce": "N", "directive": directive})["assembled_context"] == f"a\nb\n{NOTICE}"
    )


def test_one_object_may_stand_for_the_list_of_tools():
    assert accepted({"tools": {"name": "f"}})["assembled_context"] == '{"name":"f"}'
