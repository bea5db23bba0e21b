"""The state as the string that callers store: a version, then the base64url of zlib-packed JSON.

The JSON lists each memory once, and refers to it by its index. It comes from outside, so it is
checked whole, and its memories are quoted afresh on every call.
"""

import base64
import zlib
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import orjson
from pydantic import Field, NonNegativeInt, TypeAdapter

from ..formatting.nonce import valid_nonce
from ..formatting.types import InvalidRequestError, Problem
from ..wire.json_values import parse_own
from .memory import Attribute, Memory, Wording, by_id
from .state import State, TurnRecord

_T = TypeVar("_T")
# It stops at the first bad item, or each of a million would get an error.
_List = Annotated[list[_T], Field(fail_fast=True)]
_Indexes = _List[NonNegativeInt]
_Memories = _List[
    tuple[str | None, str | None, str, Annotated[tuple[Attribute, ...], Field(fail_fast=True)]]
]
# Both start with the nonce, how many of the turns made up the last history, and the memories.
# A turn of version 1 is its three hashes and what it had.
_VERSION_1 = TypeAdapter(tuple[str, int, _Memories, _List[tuple[str, str, str, _Indexes]]])
# Version 2 adds what a turn shows, then the memories last passed and the newest ones.
_Turns = _List[tuple[tuple[str, str, str], _Indexes, _Indexes | None]]
_VERSION_2 = TypeAdapter(tuple[str, int, _Memories, _Turns, _Indexes, _Indexes])

_UNREADABLE = "cannot be read; send the last view's state unchanged, or none to start afresh"
_MAX_EXPANSION = 8  # of Huffman coding, whose shortest code is one bit
_FREE_BYTES = 200_000  # see `_least_packed_size`
# Each starts a value, or a character that is escaped, and so costs up to 100 bytes of memory.
_COSTLY_BYTES = b",[]{}:<~\x7f\xc2\xe2\xf3"
_WIDE_CHARACTER = b"\xf0"  # with one in it, a string takes four bytes for each of its characters


def read_state(written: str) -> State:
    version, _, encoded = written.partition(".")
    try:
        layout, read = _VERSIONS[version]
        state = read(layout.validate_python(_unpacked(base64.urlsafe_b64decode(encoded + "=="))))
        if valid_nonce(state.nonce):
            return state
    except (ValueError, LookupError, zlib.error):
        pass
    raise InvalidRequestError([Problem("state", _UNREADABLE)])


def write_state(state: State) -> str:
    records = state.absent + state.present
    table = _Table()
    blocks = [None if turn.shows is None else table.indexes(turn.shows) for turn in records]
    turns = [
        (turn.hashes(), table.indexes_of_alike(turn.had), block)
        for turn, block in zip(records, blocks, strict=True)
    ]
    last_passed = table.indexes_of_alike(state.last_passed)
    newest = table.indexes_of_alike([memory for group in state.newest.values() for memory in group])
    memories = table.rows()
    stored = orjson.dumps((state.nonce, len(state.present), memories, turns, last_passed, newest))
    # Without back references, its length does not show whether a memory repeats the nonce.
    packer = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)
    packed = (packer.compress(stored) + packer.flush()).ljust(_least_packed_size(stored), b"\0")
    return "v2." + base64.urlsafe_b64encode(packed).decode().rstrip("=")


class _Table:
    """Gives each memory its index."""

    def __init__(self) -> None:
        self._indexes: dict[Memory, int] = {}
        self._by_wording: dict[tuple[str | None, Wording], int] = {}

    def indexes(self, memories: list[Memory]) -> list[int]:
        return list(map(self._add, memories)) if memories else []

    def indexes_of_alike(self, memories: list[Memory]) -> list[int]:
        """Where no block shows it, a memory is not held again for having another score."""
        try:
            return list(map(self._indexes.__getitem__, memories)) if memories else []
        except KeyError:
            return list(map(self._add_unless_alike, memories))

    def _add(self, memory: Memory) -> int:
        if memory not in self._indexes:
            self._by_wording[memory.id, memory.wording()] = len(self._indexes)
            self._indexes[memory] = len(self._indexes)
        return self._indexes[memory]

    def _add_unless_alike(self, memory: Memory) -> int:
        index = self._indexes.get(memory, self._by_wording.get((memory.id, memory.wording())))
        return self._add(memory) if index is None else index

    def rows(self) -> list[tuple[object, ...]]:
        return list(map(tuple, self._indexes))


def _unpacked(packed: bytes) -> object:
    unpacker = zlib.decompressobj()
    stored = unpacker.decompress(packed, _MAX_EXPANSION * len(packed) + 1)
    if not unpacker.eof or len(packed) < _least_packed_size(stored):
        raise ValueError("it is cut off, or holds too much for its size")
    return parse_own(stored)


def _least_packed_size(stored: bytes) -> int:
    """This keeps what a state costs in proportion to its size. One of ours is padded to it.

    The weights hold a state of 2 MB to 200 MB of memory, which `scripts/benchmark state` checks.
    """
    costly = len(stored) - len(stored.translate(None, _COSTLY_BYTES))
    in_memory = len(stored) * (4 if _WIDE_CHARACTER in stored else 1)
    return costly * 5 // 4 + in_memory // 14 - _FREE_BYTES


def _read_version_1(stored: Any) -> State:
    nonce, present, rows, turns = stored
    listed = _lister(rows)
    records = [TurnRecord(own, before, after, listed(had)) for own, before, after, had in turns]
    state = _state_of(nonce, records, present)
    for record in records:
        state.note_passed(record.had.copy())
    return state


def _read_version_2(stored: Any) -> State:
    nonce, present, rows, turns, last_passed, newest = stored
    listed = _lister(rows)
    records = [
        TurnRecord(own, before, after, listed(had), shows and listed(shows))
        for (own, before, after), had, shows in turns
    ]
    state = _state_of(nonce, records, present)
    state.last_passed = listed(last_passed)
    state.newest = by_id(listed(newest))
    return state


def _lister(rows: list[Any]) -> Callable[[list[int]], list[Memory]]:
    memories = list(map(Memory._make, rows))
    return lambda indexes: [memories[n] for n in dict.fromkeys(indexes)] if indexes else []


def _state_of(nonce: str, records: list[TurnRecord], present: int) -> State:
    absent = max(0, len(records) - present)
    return State(nonce, records[:absent], records[absent:])


_VERSIONS: dict[str, tuple[TypeAdapter[Any], Callable[[Any], State]]] = {
    "v1": (_VERSION_1, _read_version_1),
    "v2": (_VERSION_2, _read_version_2),
}
