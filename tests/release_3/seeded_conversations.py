"""One conversation in each format, held as a user of the chat form holds it.

Run as a module, it prints the history that each has stored by its end.
"""

import json
from typing import NamedTuple

from ibex_formatter.client import BlockingFormatterClient
from tests.release_3.seeded_requests import Conversations

_USER_TURNS = 4


class Call(NamedTuple):
    """What was appended since the call before, and what the memory store found."""

    appended: list
    memories: list


class _TypedByHand(Conversations):
    oddness = 0.2

    def said(self):
        """No user pastes a block, so `without_memories` can give each turn back."""
        return self.text()

    def calls(self, exchange):
        """One for each user's turn, and one for each tool's result. Some memories come again."""
        store, last_answer = [self.memory() for _ in range(8)], []
        for number in range(_USER_TURNS):
            question, answer, tool_use = exchange(f"c{number}", "find")
            found = self.sample(store, 3)
            yield Call([*last_answer, question], found)
            yield Call(tool_use, found)
            last_answer = [answer]


def calls_by_format():
    generator = _TypedByHand(3)
    return {exchange.__name__: list(generator.calls(exchange)) for exchange in generator.formats()}


def continued(stored, call):
    """The history to store after this call."""
    request = {"messages": [*stored, *call.appended], "memories": call.memories}
    request |= {"nonce": _TypedByHand.nonce, "options": {"chat": True}}
    return BlockingFormatterClient.local().format(request).chat.messages


if __name__ == "__main__":
    for name, calls in calls_by_format().items():
        history = []
        for call in calls:
            history = continued(history, call)
        print(json.dumps({"format": name, "history": history}))
