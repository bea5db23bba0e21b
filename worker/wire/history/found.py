"""What the readers tell the chat form: where a part was found, and whose it is."""

from dataclasses import dataclass

from ...formatting.types import OmittedPart, Place, ToolResult


class FoundText(str):
    """A string, or a tool's data as JSON."""

    __slots__ = ("is_attachment", "place")

    place: Place
    is_attachment: bool  # such as a document, as opposed to a turn's own words


def found_at(text: str, place: Place) -> FoundText:
    found = FoundText(text)
    found.place, found.is_attachment = place, False
    return found


@dataclass(slots=True, repr=False)
class FoundPart(OmittedPart):
    place: Place


class ForeignResult(ToolResult):
    """A result that none of the caller's tools gave: a provider's own, or a user's denial."""

    __slots__ = ()


def foreign(result: ToolResult) -> ForeignResult:
    return ForeignResult(result.content, result.id, result.name, result.failed)
