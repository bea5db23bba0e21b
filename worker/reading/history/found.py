"""What the readers tell the chat form: where a part was found, and whose it is."""

from dataclasses import dataclass
from typing import Literal

from ...formatting.types import OmittedPart, Place, ToolResult

# A turn's or a tool's own words, the text of an attachment such as a document, or its title.
Kind = Literal["own", "attachment", "title"]


class FoundText(str):
    """A string, or a tool's data as JSON."""

    __slots__ = ("kind", "place")

    place: Place
    kind: Kind


def found_at(text: str, place: Place, kind: Kind = "own") -> FoundText:
    found = FoundText(text)
    found.place, found.kind = place, kind
    return found


@dataclass(slots=True, repr=False)
class FoundPart(OmittedPart):
    place: Place


class ForeignResult(ToolResult):
    """A result that none of the caller's tools gave: a provider's own, or a user's denial."""

    __slots__ = ()


def foreign(result: ToolResult) -> ForeignResult:
    return ForeignResult(result.content, result.id, result.name, result.failed)
