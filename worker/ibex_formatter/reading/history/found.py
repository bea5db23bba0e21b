"""Turns and their parts, with what a view must know besides their text: above all, their places.

Only `usual_forms` gives the core's plain types.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Final, Literal

from ...formatting.calls import Treatment
from ...formatting.history import SYSTEM_ROLES, TOOL_ROLES
from ...formatting.types import Message, OmittedPart, Place, ToolCall, ToolResult
from ..shape import Json

# What a format takes at the place of a tool's output.
Form = Literal[
    "parts",  # text, a part, or a list of them
    "text_or_data",  # text, or any other JSON as data
    "data",  # any JSON, which the provider writes out, a string too
    "parsed",  # what a provider parses or cites
    "unknown",  # nothing, though something else is there
]
Output = tuple[Place, Form]
Author = Literal["user", "model", "tool", "system", "framework", "unknown"]

_AUTHOR_BY_ROLE: dict[str, Author] = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "model", "ai", "agent", "bot", "chatbot"), "model"),
    **dict.fromkeys(TOOL_ROLES, "tool"),
    **dict.fromkeys((*SYSTEM_ROLES, ""), "system"),
}
TEXT_TYPES: Final = ("text", "input_text", "output_text")


@dataclass(slots=True, repr=False)
class FoundResult(ToolResult):
    place: Place = ()  # of the object that is the result
    outputs: Sequence[Output] = ()
    non_output_places: Sequence[Place] = ()  # such as the model's arguments, if they are beside it
    treatment: Treatment = "contained"  # unless its call says otherwise


@dataclass(slots=True, repr=False)
class FoundCall(ToolCall):
    result_treatment: Treatment = "contained"


@dataclass(slots=True, repr=False)
class Denial(OmittedPart):
    """The user's refusal of a call, which a later result repeats."""

    call_id: str


class Caption(str):
    """A document's title or context."""


@dataclass(slots=True, repr=False)
class FoundTurn(Message):
    """A format whose turns differ from the usual overrides these methods."""

    places: Sequence[Place] = ()  # of its content
    results: Sequence[FoundResult] = ()  # if it has a tool's role; the last is the whole turn

    def author(self) -> Author:
        return _author_by_role(self.role)

    def key_of_words(self, part: Json) -> str | None:
        """Where a part holds the author's own words. An attachment or a guarded text has none."""
        is_text = part.get("type") in (None, *TEXT_TYPES)
        return "text" if is_text and not part.get("thought") else None

    def text_part(self, text: str, turn: Json, other_parts: list[Any]) -> object:
        """A new part, in the format of the others."""
        objects = [part for part in other_parts if type(part) is dict]
        if any(part.get("type") is None for part in objects):
            return {"text": text}
        is_responses = turn.get("type") == "message" or any(map(_is_responses_input, objects))
        return {"type": "input_text" if is_responses else "text", "text": text}


def is_bare_text(part: Json) -> bool:
    """Whether it has `text`, and nothing else but a type that says so."""
    return "text" in part and len(part) == 1 + (part.get("type") in TEXT_TYPES)


def author_of(turn: Message) -> Author:
    return turn.author() if isinstance(turn, FoundTurn) else _author_by_role(turn.role)


def _author_by_role(role: str) -> Author:
    return _AUTHOR_BY_ROLE.get(role) or _AUTHOR_BY_ROLE.get(role.strip().lower(), "unknown")


def _is_responses_input(part: Json) -> bool:
    """Chat Completions has `input_audio` too, but keeps its data under a key of that name."""
    return str(part["type"]).startswith("input_") and part["type"] not in part


def treatment_by_caller(call: Json) -> Treatment:
    """If the model's own program made a call, it will parse the result."""
    if call.keys().isdisjoint(("caller", "extras", "providerOptions")):
        return "contained"
    match call:
        case (
            {"caller": {"type": kind}}
            | {"extras": {"caller": {"type": kind}}}
            | {"providerOptions": {"anthropic": {"caller": {"type": kind}}}}
            | {"providerOptions": {"openai": {"caller": {"type": kind}}}}
        ) if kind != "direct":
            return "parsed"
    return "contained"
