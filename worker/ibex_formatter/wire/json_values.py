"""Parse and write JSON fast, with exactly the standard library's results.

jiter and orjson do the work, and the standard library takes what they refuse, such as half a
surrogate pair.
"""

import gc
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import jiter
import orjson

from ..formatting import quoting
from ..formatting.text import repair_surrogates

# What a list or a dict refers to is its members, and the collector gathers those in C.
_members = gc.get_referents
_JSON_START = re.compile(r'\s*+(?:[-0-9"\[{]|true|false|null)')


class RepeatedKeyError(Exception):
    pass


def parse_utf8(body: bytes) -> object:
    """Raises ValueError, with no useful message, for anything that `parse` should try instead."""
    return jiter.from_json(body, cache_mode="keys", catch_duplicate_keys=True)


def parse_own(body: bytes) -> object:
    """For what we wrote ourselves. Not looking for repeated keys halves the time."""
    return jiter.from_json(body, cache_mode="keys")


def parse(text: str) -> object:
    return json.loads(text, object_pairs_hook=_without_repeats)


def is_json(text: str) -> bool:
    """As the core's, but several times as quick for what orjson takes."""
    if not _JSON_START.match(text):
        return False
    try:
        orjson.loads(text)
    except ValueError:
        return quoting.is_json(text)
    return True


def as_json_text(text: str) -> str:
    """Itself if it is JSON already, or else a JSON string. It must hold no half of a surrogate."""
    return text if is_json(text) else orjson.dumps(text).decode()


def to_json(value: object, *, allow_nan: bool = False) -> str:
    """Compact JSON. Raises ValueError for NaN or an infinity, unless allowed."""
    if (written := each_to_json([value])) is not None:
        return written[0]
    return json.dumps(value, ensure_ascii=False, allow_nan=allow_nan, separators=(",", ":"))


def to_utf8(value: object) -> tuple[bytes, bool]:
    """As `to_json`, and whether half a surrogate pair had to be replaced."""
    if not _holds_float(value):
        with suppress(TypeError):
            return orjson.dumps(value), False
    text = to_json(value)
    repaired = repair_surrogates(text)
    return repaired.encode(), repaired != text


def each_to_json(values: list[Any]) -> list[str] | None:
    """Each value as compact JSON, and a string as it is. None where orjson cannot be trusted."""
    if _holds_float(values):
        return None
    try:
        return [value if type(value) is str else orjson.dumps(value).decode() for value in values]
    except TypeError:  # an integer past 64 bits, or half a surrogate pair
        return None


def _holds_float(value: object) -> bool:
    """orjson spells some floats differently, and NaN as null."""
    level = _members(value)
    while level and float not in map(type, level):
        level = _members(*level)
    return bool(level)


def levels(value: object) -> Iterator[list[object]]:
    """The members of `value`, then all of their members, and so on down."""
    level = _members(value)
    while level:
        yield level
        level = _members(*level)


def strings_in(value: object) -> list[str]:
    """Its keys too, in no useful order."""
    strings: list[str] = []
    for level in levels([value]):
        for member in level:
            if type(member) is str:
                strings.append(member)
            elif type(member) is dict:
                strings += member
    return strings


def count_values(value: object, max_depth: int) -> int | None:
    """How many values `value` holds in all, or None if it is nested more deeply."""
    level, count = [value], 0
    for _ in range(max_depth):
        if not (level := _members(*level)):
            return count
        count += len(level)
    return None if any(isinstance(member, (dict, list)) for member in level) else count


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        raise RepeatedKeyError
    return members
