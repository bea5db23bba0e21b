import gzip
import json
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from ibex_formatter.schemas import reply_schema
from ibex_formatter.wire.reply import REPLY
from tests.support.replies import REQUEST_SCHEMA, memory, reply_to
from tests.support.strategies import nearly_requests

SECRET = "a secret"
REPLY_SCHEMA = Draft202012Validator(reply_schema())


def turn(**fields):
    return {"messages": [{"role": "user", **fields}]}


def nested(depth):
    return b'{"metadata":' + b'{"a":' * (depth - 2) + b"{}" + b"}" * (depth - 1)


@pytest.mark.parametrize(
    ("request_", "path", "problem"),
    [
        ({"memorys": [SECRET]}, "memorys", "nearest is memories"),
        ({"RecentMessages": []}, "RecentMessages", "nearest is recent_messages"),
        ({SECRET: 1}, "(unnamed)", "not a known field"),
        ({"options": {"hardn": True}}, "options.hardn", "nearest is harden"),
        ({"options": {"harden": "yes"}}, "options.harden", "true or false"),
        ({"tools": [], "toolSchemas": []}, "toolSchemas", "also given as tools"),
        ({"memories": [memory() | {"id": 1}]}, "memories[0].id", "also given as memory_id"),
        ({"memories": [], "packed": {}}, "packed", "beside memories"),
        ({"memories": [memory() | {"hit": memory()}]}, "memories[0].hit", "beside content"),
        ({"directive": {"text": SECRET}}, "directive.content", "text is not read"),
        ({"directive": {"id": 1}}, "directive.content", "required"),
        ({"directive": 1}, "directive", "a string, a list"),
        ({"directive": [{"type": "image"}]}, "directive", "only text"),
        ({"memories": [memory(), {"id": "m"}]}, "memories[1].content", "required"),
        ({"memories": [memory(True)]}, "memories[0].memory_id", "string or an integer"),
        ({"memories": [1]}, "memories[0]", "an object"),
        ({"memories": [{"uuid": "u", "body": SECRET}]}, "memories[0].content", "body is not"),
        ({"packed": {"memories": None, "items": [SECRET]}}, "packed.memories", "items is not read"),
        ({"packed": {"items": [memory()]}}, "packed.memories", "items is not read"),
        ({"system": SECRET}, "system", "nearest is directive"),
        ({"instructions": SECRET}, "instructions", "nearest is directive"),
        ({"zzz": SECRET}, "zzz", "use one of directive, "),
        (
            turn(text=SECRET, function_call={"name": "", "arguments": ""}),
            "messages[0].content",
            "text is not read",
        ),
        ({"memories": SECRET}, "memories", "a list"),
        (
            {"packed": {"memories": [{"hit": memory(category=f"{SECRET}\n")}]}},
            "packed.memories[0].hit.category",
            "one line",
        ),
        ({"messages": [{"content": SECRET}]}, "messages[0].role", "not be empty"),
        (turn(sender="a long, long name", blocks=["a"]), "messages[0].content", "blocks is not"),
        (turn(content=[""], words=SECRET), "messages[0].content", "words is not read"),
        (
            {"messages": [{"type": "TextMessage", "content": SECRET}]},
            "messages[0].role",
            "type is not",
        ),
        (
            turn(contents=[{"type": "function_result"}]),
            "messages[0].content",
            "convert the history",
        ),
        (turn(content=1), "messages[0].content", "string or a list"),
        (turn(content=[{"words": SECRET}]), "messages[0].content[0].text", "words is not read"),
        (turn(content=[{"type": "text"}]), "messages[0].content[0].text", "required"),
        (
            turn(toolCalls=[{"name": "f", "parameters": {"q": SECRET}}]),
            "messages[0].toolCalls[0].arguments",
            "parameters is not read",
        ),
        (
            turn(content=[{"type": "tool_use", "name": "f", "input": {"q": float("nan")}}]),
            "messages[0].content[0].input",
            "NaN",
        ),
        ({"tools": [{"maximum": float("inf")}]}, "tools[0]", "infinity"),
        (b'{"metadata": {"a": 1e999}}', "metadata", "infinity"),
        ({"metadata": SECRET}, "metadata", "an object"),
        ({"nonce": SECRET}, "nonce", "1 to 128"),
    ],
)
def test_an_invalid_request_names_the_path_and_repeats_no_content(request_, path, problem):
    error = reply_to(request_)["error"]
    assert (error["code"], [d["path"] for d in error["details"]]) == ("invalid_request", [path])
    assert problem in error["details"][0]["problem"]
    assert SECRET not in json.dumps(error)


@pytest.mark.parametrize(
    ("body", "code", "cause"),
    [
        (b"", "invalid_json", "empty"),
        (b'{\n"directive": "cut', "invalid_json", "line 2, column 14"),
        (b"{} {}", "invalid_json", "Extra data"),
        ('{"directive": "café"}'.encode("cp1252"), "invalid_json", "another charset"),
        (gzip.compress(b"{}", mtime=0), "invalid_json", "compressed"),
        (zlib.compress(b"{}"), "invalid_json", "compressed"),
        (b"\x00Sw\xa1\x02{}", "invalid_json", "envelope"),
        (b'{"metadata": {"n": ' + b"9" * 5000 + b"}}", "invalid_json", "too many digits"),
        (json.dumps("{}").encode(), "invalid_request", "encoded twice"),
        (b"[{}]", "invalid_request", "a list"),
        (b"null", "invalid_request", "a JSON object"),
        (b'{"tools": ["a"], "tools": []}', "invalid_request", "same key twice"),
        (nested(65), "too_large", "64 levels"),
        (nested(100_000), "too_large", "64 levels"),
        (b" " * (8 * 2**20 + 1), "too_large", "8,388,608"),
        ({"memories": [0] * 10_001}, "too_large", "10,000"),
        ({"packed": {"memories": [memory()] * 10_001}}, "too_large", "10,000"),
        ({"messages": [{}] * 10_001}, "too_large", "10,000"),
        ({"tools": [""] * 10_001}, "too_large", "10,000"),
        (turn(content=["a"] * 10_001), "too_large", "10,000"),
        ({"memories": [memory(content="&" * 2**22)]}, "too_large", "the reply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_or_oversized_body_names_the_cause(body, code, cause):
    error = reply_to(body)["error"]
    assert error["code"] == code
    assert cause in error["message"]


def test_requests_at_the_limits_are_accepted():
    assert reply_to(nested(64))["status"] == "ok"
    assert reply_to(b"{}".ljust(8 * 2**20))["status"] == "ok"
    assert reply_to({"memories": [memory()] * 10_000})["memories_included"] == 10_000


@pytest.mark.parametrize(
    "request_",
    [{"memories": [0] * 300}, {"tools": [0] * 300}, {f"k{n}": 0 for n in range(300)}],
)
def test_details_stop_at_100(request_):
    assert len(reply_to(request_)["error"]["details"]) == 100


def test_an_error_reply_always_fits_the_reply_limit():
    reply = reply_to({"metadata": {"a": "x" * 2000}, "tools": [0] * 99}, max_reply_bytes=1024)
    assert reply["error"]["code"] == "invalid_request"
    assert len(json.dumps(reply)) <= 1024


def assert_well_formed(reply):
    REPLY_SCHEMA.validate(reply)
    assert REPLY.validate_json(json.dumps(reply)).status == reply["status"]
    assert reply.get("error", {}).get("code") != "internal_error"


@st.composite
def damaged_bodies(draw):
    body = json.dumps(draw(nearly_requests)).encode(draw(st.sampled_from(["utf-8", "utf-16"])))
    at = draw(st.integers(0, len(body)))
    return body[:at] + draw(st.binary(max_size=3)) + body[at + draw(st.integers(0, 3)) :]


@settings(max_examples=300)
@given(
    st.binary() | damaged_bodies(),
    st.sampled_from([None, "utf-16", "shift_jis", "utf-7", "zlib", "rot13", "mbcs", "\udcff\0"]),
)
def test_any_bytes_give_one_well_formed_reply(body, encoding):
    assert_well_formed(reply_to(body, encoding))


@settings(max_examples=500)
@given(nearly_requests)
def test_any_json_gives_a_well_formed_reply_and_the_schema_accepts_what_we_do(request_):
    reply = reply_to(request_)
    assert_well_formed(reply)
    if reply["status"] == "ok":
        REQUEST_SCHEMA.validate(request_)


@pytest.mark.parametrize(
    "request_", [{"memorys": []}, {"memories": [{"id": 1}]}, {"tools": [1]}, turn(role=1)]
)
def test_the_schema_refuses_plain_mistakes(request_):
    assert not REQUEST_SCHEMA.is_valid(request_)
