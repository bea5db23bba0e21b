"""Find what looks like a tool's result in a place that no format's reader knows."""

import re
from collections.abc import Iterator
from typing import Any

from ...formatting.types import Place
from ..lost_text import may_hold_text
from ..shape import spelt

_TOOL = re.compile("(?i)tool|function|call")
_RESULT = re.compile("(?i)(?<!approval.)(result|output|response|return|error_?text)s?$")
_NOT_RESULTS = {
    *spelt("role", "type", "id", "name", "text", "tools"),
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
            if type(item) in (list, dict):
                yield from unknown_results(item, (*place, index), known, is_in_tool)
        return
    if (kind := value.get("type")) == "non_standard":  # LangChain's wrapper of a provider's own
        return
    if type(kind) is str and _TOOL.search(kind):
        is_in_tool = True
        if _RESULT.search(kind):
            yield place
            return
    for key, member in value.items():
        if member and key not in _NOT_RESULTS:
            is_tools = is_in_tool or bool(_TOOL.search(key))
            if is_tools and _RESULT.search(key):
                yield (*place, key)
            elif type(member) in (list, dict) and may_hold_text(key):
                yield from unknown_results(member, (*place, key), known, is_tools)
