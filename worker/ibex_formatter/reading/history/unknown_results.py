"""Find what looks like a tool's result in a place that no format's reader knows."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from ...formatting.types import Place
from ..lost_text import may_hold_text
from ..shape import spelt
from .found import is_bare_text

_TOOL = re.compile("(?i)tool|function|call")
_RESULT = re.compile("(?i)(?<!approval.)(result|output|response|return|error_?text)s?$")
_MAX_NAME = 128  # characters, of which the last count
_NOT_RESULTS = {
    *spelt("role", "type", "id", "call_id", "name", "text", "tools"),
    *spelt("arguments", "parsed_arguments", "raw_input"),
}


def unknown_results(
    value: Any, place: Place, known: set[Place], is_in_tool: bool = False
) -> Iterator[Place]:
    """A model's answer may have an `output` too, so one counts only where a tool is named."""
    if place in known:
        return
    if type(value) is list:
        for index, item in enumerate(value):
            if type(item) is list or (type(item) is dict and not is_bare_text(item)):
                yield from unknown_results(item, (*place, index), known, is_in_tool)
        return
    if (kind := value.get("type")) == "non_standard":  # LangChain's wrapper of a provider's own
        return
    if type(kind) is str and (named := _name_of(kind[-_MAX_NAME:])).has_tool:
        is_in_tool = True
        if named.is_result:
            yield place
            return
    for key, member in value.items():
        if member and key not in _NOT_RESULTS:
            named = _name_of(key[-_MAX_NAME:])
            is_tools = is_in_tool or named.has_tool
            if is_tools and named.is_result:
                yield (*place, key)
            elif type(member) in (list, dict) and may_hold_text(key):
                yield from unknown_results(member, (*place, key), known, is_tools)


class _Name(NamedTuple):
    has_tool: bool
    is_result: bool


@lru_cache(maxsize=1024)  # every turn of a history has the same few keys and types
def _name_of(name: str) -> _Name:
    return _Name(bool(_TOOL.search(name)), bool(_RESULT.search(name)))
