"""States that a release wrote still give each user turn the block that it showed there."""

import json
from pathlib import Path
from typing import NamedTuple

import pytest

from ibex_formatter.client import BlockingFormatterClient
from tests.stored.blocks import block_in, memories_in, text_of
from tests.stored.record_states import ATTRIBUTES, CARD, NEW_ADDRESS
from tests.support.conversations import FORMATS, Format

CLIENT = BlockingFormatterClient.local()
RECORDED = list(map(json.loads, Path(__file__).with_name("states.jsonl").read_bytes().splitlines()))
PICTURE, DOCUMENT, MOVED = 5, 6, 8  # the calls that end on those turns


class Stored(NamedTuple):
    """What a caller had stored after one call to the model, and what that call showed."""

    turns: Format
    history: list
    state: str
    blocks: list[str]

    def with_a_new_turn(self):
        return [*self.history, self.turns.answer("Anything else?"), self.turns.user("A taxi.")]


@pytest.fixture(params=RECORDED, ids=lambda line: f"{line['release']} {line['format']}")
def calls(request):
    line = request.param
    return [
        Stored(FORMATS[line["format"]], line["history"][:end], state, line["blocks"][:end])
        for end, state in zip(map(int, line["states"]), line["states"].values(), strict=True)
    ]


def blocks_of(view):
    return [block_in(item) for item in view.messages]


def texts_shown(blocks):
    return [[text_of(memory) for memory in memories_in(block)] for block in blocks]


def test_after_any_call_each_turn_shows_the_block_that_it_had(calls):
    # An unanswered turn's block is worked out afresh, and that one may now repeat CARD.
    del calls[MOVED]
    for stored in calls:
        view = CLIENT.view(stored.history, state=stored.state)
        assert blocks_of(view) == stored.blocks
        assert blocks_of(CLIENT.view(stored.history, state=view.state)) == stored.blocks


def test_after_any_call_the_conversation_goes_on(calls):
    for stored in calls:
        history = stored.with_a_new_turn()
        view = CLIENT.view(history, memories=["Tips well."], state=stored.state)
        *earlier, latest = blocks_of(view)
        assert earlier == [*stored.blocks, ""]
        assert memories_in(latest) == ["Tips well."]

        history += [stored.turns.call("c9"), stored.turns.result("c9", "On its way.")]
        in_a_tool_loop = CLIENT.view(history, state=view.state)
        assert in_a_tool_loop.messages[:-2] == view.messages


def test_a_memory_that_a_turn_shows_is_not_shown_again(calls):
    stored = calls[-1]
    view = CLIENT.view(
        stored.with_a_new_turn(),
        memories=[NEW_ADDRESS],
        state=stored.state,
        memory_attributes=ATTRIBUTES,
    )
    assert (blocks_of(view), view.memories_included) == ([*stored.blocks, "", ""], 0)


def test_turns_are_known_when_they_are_no_longer_in_their_places(calls):
    stored = calls[-1]
    older = [stored.turns.user("From another device."), stored.turns.answer("Hello.")]
    view = CLIENT.view([*older, *stored.history], state=stored.state)
    assert blocks_of(view) == ["", "", *stored.blocks]


def test_a_turn_with_a_picture_or_a_document_is_known_by_its_own_content(calls):
    for stored in (calls[PICTURE], calls[DOCUMENT]):
        alone = [stored.history[-1], stored.turns.answer("Another answer.")]
        view = CLIENT.view([*alone, stored.turns.user("A taxi.")], memories=[], state=stored.state)
        [expected], [shown, *_] = texts_shown(stored.blocks[-1:]), texts_shown(blocks_of(view))
        assert set(shown) >= set(expected) != set()


def test_forget_reaches_every_wording_of_a_memory_in_every_turn(calls):
    stored = calls[-1]
    gone = {"Lives in Porto.", "Lives in Braga.", CARD}
    before = texts_shown(stored.blocks)
    assert gone <= {text for texts in before for text in texts}
    expected = [[text for text in texts if text not in gone] for texts in before]

    view = CLIENT.view(stored.history, state=stored.state, forget=["m-1", CARD])
    assert texts_shown(blocks_of(view)) == expected
    assert texts_shown(blocks_of(CLIENT.view(stored.history, state=view.state))) == expected
