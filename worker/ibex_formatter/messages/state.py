"""A view's state: the nonce, and the memories that each user turn was given.

Callers store it, so its format is fixed: `v1.`, then the base64url of a zlib stream of `_STORED` as
JSON. It comes from outside, so its memories are quoted afresh on every call.
"""

import base64
import re
import zlib
from dataclasses import dataclass, field
from typing import Annotated, Self

import orjson
from pydantic import Field, TypeAdapter

from ..formatting.nonce import valid_nonce
from ..formatting.types import InvalidRequestError, Problem
from ..reading.memories import ATTRIBUTE_NAME

_VERSION = "v1."
_MAX_ABSENT_TURNS = 200  # which a branch, a subagent or a retry may bring back
_NUMBER = re.compile(r"-?(\d+(\.\d+)?(e[+-]?\d+)?|Infinity)|NaN")
_UNREADABLE = "cannot be read; send the last view's state unchanged, or none to start afresh"

_Attribute = tuple[Annotated[str, Field(pattern=f"^{ATTRIBUTE_NAME.pattern}$")], str]
Memory = tuple[str | None, str | None, str, tuple[_Attribute, ...]]  # id, category, text first
_STORED = TypeAdapter(tuple[str, int, list[Memory], list[tuple[str, str, str, list[int]]]])


def meaning_of(memory: Memory) -> object:
    """Memories with the same one are the same. A score differs from search to search."""
    _, category, text, attributes = memory
    counted = [pair for pair in attributes if not _NUMBER.fullmatch(pair[1])] if attributes else ()
    return category, text, frozenset(counted)


@dataclass(slots=True, repr=False, eq=False)
class SeenTurn:
    """The first three are hashes: of the turn and of its neighbours. An empty one is not known."""

    said: str
    before: str
    after: str
    memories: list[int]  # by their places in the state's list


@dataclass(slots=True, repr=False)
class State:
    nonce: str = ""
    present: int = 0  # how many of the turns, at the end, made up the last history
    memories: list[Memory] = field(default_factory=list)
    turns: list[SeenTurn] = field(default_factory=list)  # in the order of their last use

    @classmethod
    def read(cls, written: str) -> Self:
        try:
            packed = base64.urlsafe_b64decode(written[len(_VERSION) :] + "==")
            unpacker = zlib.decompressobj()
            stored = unpacker.decompress(packed, 8 * len(packed) + 1)  # no code is under one bit
            nonce, present, memories, turns = _STORED.validate_json(stored)
        except (ValueError, zlib.error):
            raise InvalidRequestError([Problem("state", _UNREADABLE)]) from None
        state = cls(nonce, present, memories, [SeenTurn(*turn) for turn in turns])
        is_whole = unpacker.eof and state._in_use().issubset(range(len(memories)))
        if not (written.startswith(_VERSION) and is_whole and valid_nonce(nonce)):
            raise InvalidRequestError([Problem("state", _UNREADABLE)])
        return state

    def written(self) -> str:
        turns = [(turn.said, turn.before, turn.after, turn.memories) for turn in self.turns]
        stored = orjson.dumps((self.nonce, self.present, self.memories, turns))
        # Without back references, its length does not show whether a memory repeats the nonce.
        packer = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)
        packed = packer.compress(stored) + packer.flush()
        return _VERSION + base64.urlsafe_b64encode(packed).decode().rstrip("=")

    def add(self, memories: list[Memory]) -> list[int]:
        """Return their places. One that is here already, under its id, stays as it first came."""
        places = {(held[0], meaning_of(held)): place for place, held in enumerate(self.memories)}
        added = []
        for memory in memories:
            added.append(places.setdefault((memory[0], meaning_of(memory)), len(self.memories)))
            if added[-1] == len(self.memories):
                self.memories.append(memory)
        return added

    def note(self, history: list[SeenTurn], replaced: set[SeenTurn]) -> None:
        absent = [turn for turn in self.turns if turn not in replaced]
        self.turns, self.present = absent[-_MAX_ABSENT_TURNS:] + history, len(history)

    def forget(self, ids_and_texts: set[str]) -> None:
        """Memories that no turn has go too."""
        in_use, places, kept = self._in_use(), dict[int, int](), list[Memory]()
        for place, memory in enumerate(self.memories):
            own_id, _, text, _ = memory
            if place in in_use and own_id not in ids_and_texts and text not in ids_and_texts:
                places[place] = len(kept)
                kept.append(memory)
        if len(kept) < len(self.memories):
            self.memories = kept
            for turn in self.turns:
                turn.memories = [places[n] for n in turn.memories if n in places]

    def _in_use(self) -> set[int]:
        return set[int]().union(*[turn.memories for turn in self.turns])
