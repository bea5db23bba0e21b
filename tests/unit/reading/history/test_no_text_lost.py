"""Properties that hold across all formats."""

import json
import pkgutil
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ibex_formatter.reading import history
from tests.support.formats import ITEMS, TEXT
from tests.support.replies import REQUEST_SCHEMA, reply_to
from tests.support.strategies import json_values

WORDS = st.from_regex(r"Zq[a-zé날 ]{0,8}X", fullmatch=True)


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(member, (*path, key))
    else:
        yield path, value


def edited(value, path, change):
    """A copy of `value`, with `change(holder, key)` applied at the end of `path`."""
    copy = holder = json.loads(json.dumps(value))
    for key in path[:-1]:
        holder = holder[key]
    change(holder, path[-1])
    return copy


def assert_written_or_named(words, item, path):
    reply = reply_to({"messages": [item]})
    if reply["status"] == "ok":
        REQUEST_SCHEMA.validate({"messages": [item]})
    if words not in reply.get("assembled_context", ""):
        place = "messages[0]" + "".join(f"[{k}]" if type(k) is int else f".{k}" for k in path)
        findings = reply["error"]["details"] if "error" in reply else reply["warnings"]
        # An error names the field that should hold the text, which lies beside the one that does.
        named = [
            re.sub(r"\.\w+$", "", f["path"]) if "error" in reply else f["path"] for f in findings
        ]
        assert any(map(place.startswith, named)), (item, reply)
    return reply


FIELDS = [(item, path) for item in ITEMS for path, value in leaves(item) if value == TEXT]


@settings(max_examples=10)
@given(WORDS, st.sampled_from(["", "other"]))
def test_text_in_any_field_is_written_or_warned_of(words, elsewhere):
    for item, path in FIELDS:
        others_changed = json.loads(json.dumps(item).replace(TEXT, elsewhere))
        placed = edited(others_changed, path, lambda holder, key: holder.__setitem__(key, words))
        assert assert_written_or_named(words, placed, path)["status"] == "ok", placed


@pytest.mark.parametrize("new_key", ["body", "value"])
def test_an_items_only_text_under_another_key_is_not_lost_either(new_key):
    def move(holder, key):
        del holder[key]
        holder[new_key] = "ZqX"

    for item, path in FIELDS:
        if json.dumps(item).count(TEXT) == 1 and isinstance(path[-1], str):
            assert_written_or_named("ZqX", edited(item, path, move), (*path[:-1], new_key))


@settings(max_examples=500)
@given(st.sampled_from([(item, path) for item in ITEMS for path, _ in leaves(item)]), st.data())
def test_any_value_anywhere_gives_a_reply_and_the_schema_accepts_what_we_do(field, data):
    (item, path), value = field, data.draw(json_values)
    path = path[: data.draw(st.integers(1, len(path)))]
    request = {"messages": [edited(item, path, lambda holder, key: holder.__setitem__(key, value))]}
    assert reply_to(request)["status"] == "error" or REQUEST_SCHEMA.is_valid(request)


def test_every_format_is_in_the_table_and_has_tests():
    modules = {module.name for module in pkgutil.iter_modules(history.__path__)}
    table = Path(history.__path__[0], "formats.py").read_text()
    shared = {"formats", "found", "opaque", "reader", "reasoning", "result_parts", "results"}
    for name in modules - shared - {"unknown_results", "user_content"}:
        assert f" {name}." in table
        assert Path(__file__).with_name(f"test_{name}.py").exists()
