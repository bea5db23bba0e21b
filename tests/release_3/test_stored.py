"""What release 3 left in its users' databases: histories that its chat form returned."""

import json
from pathlib import Path

import pytest

from ibex_formatter import without_memories
from tests.release_3.seeded_conversations import Call, calls_by_format, continued

LINES = Path(__file__).with_name("histories.jsonl").read_bytes().splitlines()
STORED = {line["format"]: line["history"] for line in map(json.loads, LINES)}
CALLS = calls_by_format()


def strings_in(value):
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from strings_in(member)
    elif isinstance(value, str):
        yield value


@pytest.mark.parametrize("name", CALLS)
def test_a_history_goes_on_as_it_would_have_whenever_the_upgrade_comes(name):
    stored, end = STORED[name], 0
    for call in CALLS[name]:
        start, end = end, end + len(call.appended)
        # As text, since a prompt cache minds the order of keys too.
        assert json.dumps(continued(stored[:start], call)) == json.dumps(stored[:end])
    assert end == len(stored)


@pytest.mark.parametrize("name", CALLS)
def test_a_memory_that_a_stored_turn_shows_is_not_shown_again(name):
    first = CALLS[name][0]
    asked_again = continued(STORED[name], Call(first.appended, first.memories))
    assert asked_again == STORED[name] + first.appended


@pytest.mark.parametrize("name", CALLS)
def test_without_memories_gives_back_each_turn_as_it_was_typed(name):
    end, blocks = 0, 0
    for asking, using_a_tool in zip(CALLS[name][::2], CALLS[name][1::2], strict=True):
        end += len(asking.appended)
        stored, typed = (
            list(strings_in(STORED[name][end - 1])),
            list(strings_in(asking.appended[-1])),
        )
        assert list(map(without_memories, stored)) == typed
        blocks += stored != typed
        end += len(using_a_tool.appended)
    assert blocks > 1
