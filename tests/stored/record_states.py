"""Hold one conversation in each format, and print what its views showed and left as states."""

import json
from importlib.metadata import version

from ibex_formatter.client import BlockingFormatterClient
from tests.stored.blocks import block_in
from tests.stored.media_turns import DOCUMENT_TURNS, PICTURE_TURNS
from tests.support.conversations import FORMATS

ATTRIBUTES = ["created_at", "score"]

ADDRESS = {"id": "m-1", "category": "factual", "content": "Lives in Porto.", "score": 0.9}
NEW_ADDRESS = ADDRESS | {"content": "Lives in Braga.", "created_at": "2026-03-01"}
SEAT = {"id": 2, "category": "preference", "content": 'Likes "aisle" < window.'}
CAT = {"id": "m-3", "memory": "Has a cat,\nMítia.", "metadata": {"created_at": "2025-11-05"}}
CARD = "Pays by card."
NIGHTS = "Works nights."


def conversation_in(name):
    """For each call to the model, the items since the last one, and the memories found."""
    user, answer, call, result = FORMATS[name]
    yield [user("Book me a train.")], [ADDRESS, SEAT, CARD]
    yield [call("c1"), result("c1", "One leaves at 9.")], None
    yield [call("c2"), result("c2", "Seat 12 is free.")], [ADDRESS, SEAT, CARD]
    yield [answer("Shall I?"), user("yes")], [ADDRESS | {"score": 0.4}, NIGHTS]
    yield [answer("Shall I?"), user("yes")], []
    yield [answer("Booked."), PICTURE_TURNS[name]], [CAT]
    yield [answer("A cat."), DOCUMENT_TURNS.get(name, user("May it come?"))], [CAT, "Has a pass."]
    yield [call("c3"), result("c3", "Pets ride free.")], None
    yield [answer("It may."), user("I have moved.")], [NEW_ADDRESS, SEAT, CARD]
    yield [answer("Noted."), user("yes")], [NEW_ADDRESS, "Needs a receipt."]
    yield [call("c4"), result("c4", "Sent.")], None


def recorded(name):
    client = BlockingFormatterClient.local()
    history, states, state = [], {}, None
    for items, memories in conversation_in(name):
        history += items
        view = client.view(history, memories=memories, state=state, memory_attributes=ATTRIBUTES)
        state = states[len(history)] = view.state
    return {
        "release": version("ibex-context-formatter"),
        "format": name,
        "history": history,
        "blocks": [block_in(item) for item in view.messages],
        "states": states,  # by the length of the history
    }


if __name__ == "__main__":
    for name in FORMATS:
        print(json.dumps(recorded(name)))
