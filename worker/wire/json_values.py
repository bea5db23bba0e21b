"""Whole-value operations on parsed JSON that avoid a Python call for each member."""

import gc
from collections.abc import Iterator
from typing import Any

import orjson


def levels(value: object) -> Iterator[list[object]]:
    """The members of `value`, then all of their members, and so on down."""
    # What a list or a dict refers to is its members, and the collector gathers those in C.
    level = gc.get_referents(value)
    while level:
        yield level
        level = gc.get_referents(*level)


def with_objects_as_json(values: list[Any]) -> list[Any]:
    """Write each object as `compact_json` would, but faster. Where that is unsure, leave all."""
    # orjson spells some floats differently, and writes NaN as null.
    if any(float in map(type, level) for level in levels(values)):
        return values
    try:
        return [orjson.dumps(value).decode() if type(value) is dict else value for value in values]
    except TypeError:  # an integer past 64 bits, or half a surrogate pair
        return values
