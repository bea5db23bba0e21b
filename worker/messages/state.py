"""A view's state: the nonce, and the memories that each user turn was given.

Callers store it, so its format is fixed: `v1.`, then the base64url of a zlib stream of `_Stored` as
JSON. It comes from outside, so nothing in it is trusted to be quoted.
"""

import base64
import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple, Self

import orjson
from pydantic import Field, NonNegativeInt, TypeAdapter

from ..formatting.nonce import valid_nonce
from ..formatting.types import AttributedMemory, InvalidRequestError, Problem
from ..reading.memories import ATTRIBUTE_NAME

_VERSION = "v1."
_MAX_ABSENT_TURNS = 200  # which a branch, a subagent or a retry may bring back
_NUMBER = re.compile(r"-?(\d+(\.\d+)?(e[+-]?\d+)?|Infinity)|NaN")
_UNREADABLE = (
    "is not a state that this release can read; send the last view's state unchanged, or none to"
    " start afresh"
)


class Memory(NamedTuple):
    own_id: str | None
    category: str | None
    text: str
    attributes: tuple[tuple[Annotated[str, Field(pattern=f"^{ATTRIBUTE_NAME.pattern}$")], str], ...]

    def meaning(self) -> object:
        """Memories with the same one are the same. A score differs from search to search."""
        counted = [pair for pair in self.attributes if not _NUMBER.fullmatch(pair[1])]
        return self.text, self.category, frozenset(counted)

    def to_write(self) -> AttributedMemory:
        return AttributedMemory(None, self.category, self.text, attributes=dict(self.attributes))


@dataclass(slots=True, repr=False, eq=False)
class SeenTurn:
    """The first three are hashes: of the turn and of its neighbours. An empty one is not known."""

    said: str
    before: str
    after: str
    memories: list[Memory]


_Stored = TypeAdapter(
    tuple[str, int, list[Memory], list[tuple[str, str, str, list[NonNegativeInt]]]]
)


@dataclass(slots=True, repr=False)
class State:
    nonce: str = ""
    turns: list[SeenTurn] = field(default_factory=list)  # in the order of their last use
    present: int = 0  # how many of them, at the end, made up the last history

    @classmethod
    def read(cls, written: str) -> Self:
        try:
            if not written.startswith(_VERSION):
                raise ValueError
            packed = base64.urlsafe_b64decode(written.removeprefix(_VERSION) + "==")
            unpacker = zlib.decompressobj()
            stored = unpacker.decompress(packed, 8 * len(packed) + 1)  # no code is under one bit
            nonce, present, memories, turns = _Stored.validate_json(stored)
            if not (unpacker.eof and valid_nonce(nonce)):
                raise ValueError
            seen = [SeenTurn(*turn[:3], [memories[n] for n in turn[3]]) for turn in turns]
        except (ValueError, IndexError, zlib.error):
            raise InvalidRequestError([Problem("state", _UNREADABLE)]) from None
        return cls(nonce, seen, present)

    def remove(self, records: Iterable[SeenTurn]) -> None:
        removed = set(records)
        self.turns = [turn for turn in self.turns if turn not in removed]

    def note(self, nonce: str, history: list[SeenTurn], unwanted: set[str]) -> None:
        """`unwanted` has the ids and texts of memories to forget."""
        self.nonce, self.present = nonce, len(history)
        self.turns = self.turns[-_MAX_ABSENT_TURNS:] + history
        for turn in self.turns if unwanted else ():
            turn.memories = [m for m in turn.memories if unwanted.isdisjoint((m.own_id, m.text))]

    def written(self) -> str:
        numbers: dict[Memory, int] = {}
        turns = [
            (t.said, t.before, t.after, [numbers.setdefault(m, len(numbers)) for m in t.memories])
            for t in self.turns
        ]
        # Without back references, its length does not show whether a memory repeats the nonce.
        packer = zlib.compressobj(wbits=9, memLevel=6, strategy=zlib.Z_HUFFMAN_ONLY)
        stored = orjson.dumps((self.nonce, self.present, list(map(tuple, numbers)), turns))
        packed = packer.compress(stored) + packer.flush()
        return _VERSION + base64.urlsafe_b64encode(packed).decode().rstrip("=")
