"""Turns and results that know where in the request they were read, so that they can be changed.

Only `usual_forms` gives the core's plain types. Their text is always their item's `content`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ...formatting.types import Message, Place, ToolResult

# What a format takes at the place of a tool's output, besides a string.
Form = Literal[
    "parts",  # a part, or a list of them
    "data",  # any JSON
    "parsed",  # what a provider parses or cites, and a block would break
    "unknown",  # something that it has no place for
]
Output = tuple[Place, Form]


@dataclass(slots=True, repr=False)
class FoundResult(ToolResult):
    place: Place = ()  # of the object that is the result
    outputs: Sequence[Output] = ()
    not_the_tools: Sequence[Place] = ()  # such as the model's arguments, where they stand beside it
    is_exempt: bool = False  # the provider ran the tool, or this is the user's decision


@dataclass(slots=True, repr=False)
class FoundTurn(Message):
    places: Sequence[Place] = ()  # of its content
    results: Sequence[FoundResult] = ()  # if it has a tool's role; the last is the whole turn
