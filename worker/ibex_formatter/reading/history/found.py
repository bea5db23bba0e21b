"""Turns and results that know where in the request they were read, so that they can be changed.

Only `usual_forms` gives the core's plain types. Their text is under `content`, in their item or,
where that lists parts, in the part with the same index.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ...formatting.types import Message, Place, ToolCall, ToolResult
from ..shape import Json

# What a format takes at the place of a tool's output, besides a string.
Form = Literal[
    "parts",  # a part, or a list of them
    "data",  # any JSON
    "items",  # a list of any JSON, with Pydantic AI's media among it
    "object",  # an object, and no string
    "typed",  # any JSON, if the `type` beside it says so
    "keyed",  # any JSON, but text goes under the key `text`
    "parsed",  # what a provider parses or cites, and a block would break
    "unknown",  # nothing, though something else is there
]
Output = tuple[Place, Form]
# A result is exempt if the provider ran the tool, or if it is the user's decision.
Treatment = Literal["contained", "parsed", "exempt"]


@dataclass(slots=True, repr=False)
class FoundResult(ToolResult):
    place: Place = ()  # of the object that is the result
    outputs: Sequence[Output] = ()
    not_the_tools: Sequence[Place] = ()  # such as the model's arguments, where they stand beside it
    treatment: Treatment = "contained"


@dataclass(slots=True, repr=False)
class FoundTurn(Message):
    places: Sequence[Place] = ()  # of its content
    results: Sequence[FoundResult] = ()  # if it has a tool's role; the last is the whole turn


class CallFromCode(ToolCall):
    """The model's own program made it, and will parse its result."""

    __slots__ = ()


def is_from_code(call: Json) -> bool:
    if call.keys().isdisjoint(("caller", "extras", "providerOptions")):
        return False
    match call:
        case (
            {"caller": {"type": kind}}
            | {"extras": {"caller": {"type": kind}}}
            | {"providerOptions": {"anthropic": {"caller": {"type": kind}}}}
            | {"providerOptions": {"openai": {"caller": {"type": kind}}}}
        ):
            return bool(kind != "direct")
    return False
