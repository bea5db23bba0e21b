"""Histories that callers stored from the chat form, with its blocks in turns and in results."""

import json
import re
from contextlib import suppress
from pathlib import Path

import pytest

from ibex_formatter.client import BlockingFormatterClient
from tests.stored.blocks import BLOCK, memories_in, strings_in, text_of

CLIENT = BlockingFormatterClient.local()
NONCE = "n-7"
LINES = Path(__file__).with_name("chat_histories.jsonl").read_bytes().splitlines()
NEW_TURN = [{"role": "assistant", "content": "Done."}, {"role": "user", "content": "A taxi."}]


@pytest.fixture(params=list(map(json.loads, LINES)), ids=lambda line: line["format"])
def history(request):
    return request.param["history"]


def memories_by_item(history):
    """A turn's block has the user's words after it, and a result's has nothing."""
    return [
        [
            memory
            for text in strings_in(item)
            if (block := BLOCK.match(text)) and not BLOCK.fullmatch(text)
            for memory in memories_in(block[0])
        ]
        for item in history
    ]


def without_entities(text):
    return re.sub(r"&#(\d+);", lambda entity: chr(int(entity[1])), text.replace("&lt;", "<"))


def readings_of(text):
    """What a text of a view may stand for: itself unescaped, or the text that it quotes."""
    readings = [without_entities(text)]
    with suppress(ValueError):
        readings.append(json.loads(text))
    return readings


def test_every_turn_keeps_its_memories(history):
    stored = memories_by_item(history)
    assert sum(map(bool, stored)) > 1
    view = CLIENT.view(history, nonce=NONCE)
    assert memories_by_item(view.messages) == stored
    assert "already_viewed" in [warning.code for warning in view.warnings]


def test_the_conversation_goes_on(history):
    state = CLIENT.view(history, nonce=NONCE).state
    view = CLIENT.view([*history, *NEW_TURN], memories=["Tips well."], state=state)
    assert memories_by_item(view.messages) == [*memories_by_item(history), [], ["Tips well."]]


def test_forget_reaches_a_stored_block(history):
    stored = memories_by_item(history)
    gone = text_of(stored[0][0])
    view = CLIENT.view(history, nonce=NONCE, forget=[gone])
    kept = [[memory for memory in memories if text_of(memory) != gone] for memories in stored]
    assert memories_by_item(view.messages) == kept


def test_no_text_is_lost_and_no_result_is_wrapped_twice(history):
    viewed = CLIENT.view(history, nonce=NONCE).messages
    for stored, shown in zip(strings_in(history), strings_in(viewed), strict=True):
        if result := BLOCK.fullmatch(stored):
            assert json.loads(shown) == json.loads(result[1])
        else:
            typed, shown = (re.sub(f"^{BLOCK.pattern}\n\n", "", text) for text in (stored, shown))
            assert without_entities(typed) in readings_of(shown)
