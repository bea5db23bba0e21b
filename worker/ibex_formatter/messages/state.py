"""What a view remembers between calls: the nonce, and each user turn's memories."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import orjson

from .memory import Memory, by_id

# Turns that have left the history, which a branch, a subagent or a retry may bring back.
_MAX_ABSENT_TURNS = 200
_MAX_ABSENT_BYTES = 256_000
_BYTES_A_TURN = 70  # for its hashes
_BYTES_A_MENTION = 5  # of a memory, which is held only once


@dataclass(slots=True, repr=False, eq=False)
class TurnRecord:
    content_hash: str
    previous_hash: str  # of the item before it, or "" if there is none or it is not known
    next_hash: str  # of the item after it, or "" until that is settled
    had: list[Memory] = field(default_factory=list)  # all that the caller passed for it
    shows: list[Memory] | None = None  # its block: what no earlier turn showed. None until known

    def hashes(self) -> tuple[str, str, str]:
        return self.content_hash, self.previous_hash, self.next_hash

    def memories(self) -> list[Memory]:
        return [*(self.shows or ()), *self.had]


@dataclass(slots=True, repr=False)
class State:
    nonce: str = ""
    absent: list[TurnRecord] = field(default_factory=list)  # in the order that they left
    present: list[TurnRecord] = field(default_factory=list)  # in the last history
    last_passed: list[Memory] = field(default_factory=list)
    newest: dict[str, list[Memory]] = field(default_factory=dict)  # the wording under each id

    def note_passed(self, memories: list[Memory]) -> None:
        self.last_passed = memories
        self.newest |= by_id(memories)

    def note_history(self, records: list[TurnRecord]) -> None:
        still_present = set(records)
        self.absent = [turn for turn in self.absent + self.present if turn not in still_present]
        self.present = records

    def forget(self, ids_and_texts: set[str]) -> None:
        """A memory whose newest text is forgotten goes whole, or an older wording would stand."""
        unwanted = ids_and_texts.copy()
        for own_id, wordings in self.newest.items():
            if all(memory.text in ids_and_texts for memory in wordings):
                unwanted.add(own_id)
        for memories in self._lists():
            memories[:] = without(unwanted, memories)
        self.newest = {own_id: group for own_id, group in self.newest.items() if group}

    def prune(self) -> None:
        """Keep the absent turns within their limits, and no wording that no turn needs."""
        held = {memory for turn in self.present for memory in turn.memories()}
        room = _MAX_ABSENT_BYTES
        kept = []
        for turn in reversed(self.absent[-_MAX_ABSENT_TURNS:]):
            memories = turn.memories()
            newest = [new for own_id in by_id(memories) for new in self.newest.get(own_id, ())]
            further = {*memories, *newest} - held
            room -= _BYTES_A_TURN + _BYTES_A_MENTION * len(memories)
            room -= len(orjson.dumps(list(map(tuple, further))))
            if room < 0:
                break
            held |= further
            kept.append(turn)
        self.absent = kept[::-1]
        ids = {memory.id for memory in (*held, *self.last_passed)}
        self.newest = {own_id: group for own_id, group in self.newest.items() if own_id in ids}

    def _lists(self) -> Iterator[list[Memory]]:
        yield self.last_passed
        yield from self.newest.values()
        for turn in self.absent + self.present:
            yield from (turn.had, turn.shows or [])


def without(ids_and_texts: set[str], memories: list[Memory]) -> list[Memory]:
    return [m for m in memories if m.id not in ids_and_texts and m.text not in ids_and_texts]
