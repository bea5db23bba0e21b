"""Where the texts are in a user's turn, whatever the format."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ..formatting.types import Place, Step
from ..reading.cursor import Cursor

Slot = tuple[Any, Step]  # a list or an object, and the key of a string in it

_OWN_WORDS = (None, "text", "input_text", "output_text")
_TEXT_KEYS = (
    "content",
    "parts",
    "text",
    "data",
    "transcript",
    "title",
    "name",
    "source",
    "context",
)


@dataclass(slots=True, repr=False)
class UserTurn:
    number: int  # among all turns
    places: Sequence[Place]  # of its content
    at: Cursor
    results: set[Place]  # which may stand among its parts

    def own_words(self, *, guarded_too: bool = False) -> Iterator[Slot]:
        """Not an attachment's text. Bedrock's guardrails judge the answer by guarded text."""
        for holder, key in self._parts():
            match part := holder[key]:
                case {"guardContent": {"text": {"text": str()} as guarded}} if guarded_too:
                    if "grounding_source" not in str(guarded.get("qualifiers")):
                        yield guarded, "text"
                case {"kind": "text-content", "content": str(text)} if text:
                    yield part, "content"
                case {"text": str(text)} if text and not part.get("thought"):
                    if part.get("type") in _OWN_WORDS:
                        yield part, "text"
                case str() if part:
                    yield holder, key

    def texts(self) -> Iterator[Slot]:
        """An attachment's text and title too."""
        for place in self.places:
            holder = self.at.value_at(place[:-1])
            if type(holder) is list or place[-1] in holder:
                yield from self._texts(holder, place)

    def _texts(self, holder: Any, place: Place) -> Iterator[Slot]:
        value = holder[place[-1]]
        if type(value) is str:
            if type(holder) is list or place[-1] in _TEXT_KEYS:
                yield holder, place[-1]
        elif type(value) in (list, dict) and place not in self.results:
            for key in range(len(value)) if type(value) is list else value:
                yield from self._texts(value, (*place, key))

    def _parts(self) -> Iterator[Slot]:
        for place in self.places:
            holder, key = self.at.value_at(place[:-1]), place[-1]
            content = holder.get(key) if type(holder) is dict else holder[key]
            if type(content) is list:
                yield from ((content, index) for index in range(len(content)))
            elif content:
                yield holder, key
