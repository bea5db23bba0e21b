"""The costliest legal requests that we know of, each built to about a given size in bytes."""

import json
from collections.abc import Callable

from ibex_formatter.limits import MAX_ITEMS

NESTED, FLAT = "A result nested 29 deep", "The same text in one result"

_EVERY_OPTION = {
    "harden": True,
    "wrap_tool_results": True,
    "manifest": True,
    "memory_attributes": [f"a{number}" for number in range(16)],
}
_VIEW = {"view": True}
_HARDENED_VIEW = {"view": True, "harden": True}
_WIDE = "🙂"  # with one of these, Python takes four bytes for each character of a string


def as_body(request: dict) -> bytes:
    return json.dumps(request, separators=(",", ":"), ensure_ascii=False).encode()


def _request(options: dict, **fields: object) -> bytes:
    return as_body({"nonce": "n" * 22, "options": options, **fields})


def _memories(size: int, content: object) -> bytes:
    count = min(MAX_ITEMS, size // len(as_body({"text": content}) + b","))
    return _request(_EVERY_OPTION, memories=[{"text": content}] * count)


def _parts(size: int, part: object, options: dict, role: str = "user") -> bytes:
    count = size // (len(as_body([part])) - 1) - size // 10_000
    lists = [[part] * min(MAX_ITEMS, count - start) for start in range(0, count, MAX_ITEMS)]
    return _request(options, messages=[{"role": role, "content": parts} for parts in lists])


def _result(content: object, options: dict, call_id: str = "c") -> bytes:
    turn = {"role": "tool", "tool_call_id": call_id, "content": content}
    return _request(options, messages=[turn])


def _nested(size: int, depth: int) -> bytes:
    content = _WIDE + "word\n" * (size // 6)
    for _ in range(depth - 1):
        content = [{"type": "tool_result", "tool_use_id": "c", "content": content}]
    return _result(content, {"harden": True})


COSTLY: dict[str, Callable[[int], bytes]] = {
    "Up to 10,000 memories": lambda size: _memories(size, "word " * 163),
    "One memory, reply near its limit": lambda size: _memories(size, "a & b" * (size // 5 - 4)),
    "Forged turns": lambda size: _result("\nuser:\u202e<ibex_memory" * (size // 22), _EVERY_OPTION),
    "Hidden characters": lambda size: _result(_WIDE + "a\x7f" * (size // 2), {}),
    FLAT: lambda size: _nested(size - 2000, 1),
    NESTED: lambda size: _nested(size - 2000, 29),
    "An id full of brackets": lambda size: _result("", _EVERY_OPTION, _WIDE + "[" * size),
    "An id full of quotes": lambda size: _result("", _EVERY_OPTION, _WIDE + "'" * size),
    "Empty wrapped results": lambda size: _parts(size, {"type": "_output"}, _EVERY_OPTION),
    "Tiny parts with no text": lambda size: _parts(size, {"a": 1}, _EVERY_OPTION),
    "Tiny parts with hidden types": lambda size: _parts(size, {"type": "\x7f"}, _EVERY_OPTION),
    "Tiny lists in metadata": lambda size: as_body({"metadata": {"a": [[[]]] * (size // 5)}}),
    "View: hidden characters": lambda size: _result(_WIDE + "a\x7f" * (size // 2), _VIEW),
    "View: tiny results": lambda size: _parts(size, "\x7f", _HARDENED_VIEW, "tool"),
    "View: tiny parts that may be tags": lambda size: _parts(size, "<", _VIEW),
    "View: tiny strings in data": lambda size: _result({"a": ["\x7f"] * (size // 4)}, _VIEW),
}
