"""Where the texts and the media are in a user's turn, whatever the format."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ..formatting.types import Place, Step
from ..reading.shape import Json, spelt

Slot = tuple[Any, Step]  # a list or an object, and the key of a value in it

_OWN_WORDS = (None, "text", "input_text", "output_text")
_TEXT_KEYS = {*spelt("content", "parts", "text", "data", "transcript")}
_TITLE_KEYS = {"title", "name", "source", "context"}
_MEDIA_KEYS = {
    *spelt("data", "bytes", "base64", "blob", "image", "images", "url", "uri"),
    *spelt("image_url", "file_data", "file_id", "file_uri", "file_url"),
}


@dataclass(slots=True, repr=False)
class UserTurn:
    number: int  # among all turns
    words: list[str]  # as they were read
    has_media: bool
    contents: Sequence[tuple[Json, Place]]  # each with the object that holds it
    results: set[Place]  # which may stand among its parts

    @property
    def place(self) -> Place:
        return self.contents[0][1]

    def is_prompt(self) -> bool:
        """Pydantic AI sends its own remarks under the user's role too."""
        holder, _ = self.contents[0]
        return bool(holder.get("part_kind", "user-prompt") == "user-prompt")

    def own_words(self, *, guarded_too: bool = False) -> Iterator[Slot]:
        """Not an attachment's text. Bedrock's guardrails judge the answer by guarded text."""
        for holder, key in self._parts():
            part = holder[key]
            match holder[key]:
                case str(text) if text:
                    yield holder, key
                case {"text": str(text)} if text and not part.get("thought"):
                    if part.get("type") in _OWN_WORDS:
                        yield part, "text"
                case {"kind": "text-content", "content": str(text)} if text:
                    yield part, "content"
                case {"guardContent": {"text": {"text": str()} as guarded}} if guarded_too:
                    if "grounding_source" not in str(guarded.get("qualifiers")):
                        yield guarded, "text"

    def texts(self) -> Iterator[Slot]:
        """An attachment's text and title too."""
        for holder, place in self.contents:
            if type(holder.get(str(place[-1]))) is str:
                yield holder, place[-1]
            elif place[-1] in holder:
                yield from self._strings(holder, place, place[-1], _TEXT_KEYS | _TITLE_KEYS)

    def media(self) -> Iterator[str]:
        """Its data or its addresses. Ollama gives images beside the content."""
        for holder, place in self.contents:
            for name in holder.keys() & {place[-1], "images"}:
                slots = self._strings(holder, (*place[:-1], name), name, _MEDIA_KEYS)
                yield from (inner[key] for inner, key in slots)

    def remove_empty_parts(self) -> None:
        for holder, place in self.contents:
            if type(content := holder.get(str(place[-1]))) is list:
                empty = _text_part("", holder, content)
                content[:] = [part for part in content if part != empty]

    def add_part(self, text: str) -> None:
        holder, place = self.contents[-1]
        content = holder.get(key := str(place[-1]))
        parts = content if type(content) is list else [content]
        holder[key] = [*parts, _text_part(text, holder, parts)] if content else text

    def _strings(
        self, holder: Any, place: Place, name: Step, names: Collection[str]
    ) -> Iterator[Slot]:
        value = holder[place[-1]]
        if type(value) is str and name in names:
            yield holder, place[-1]
        elif type(value) is list:
            for index in range(len(value)):
                yield from self._strings(value, (*place, index), name, names)
        elif type(value) is dict and place not in self.results:
            for key in value:
                yield from self._strings(value, (*place, key), key, names)

    def _parts(self) -> Iterator[Slot]:
        for holder, place in self.contents:
            if type(content := holder.get(str(place[-1]))) is list:
                yield from ((content, index) for index in range(len(content)))
            elif content:
                yield holder, place[-1]


def _text_part(text: str, turn: Json, others: list[Any]) -> object:
    """In the format of the turn's other parts."""
    kinds = [part.get("type") for part in others if type(part) is dict]
    if "part_kind" in turn:
        return text
    if None in kinds:
        return {"text": text}
    is_responses = turn.get("type") == "message" or "input_image" in kinds or "input_file" in kinds
    return {"type": "input_text" if is_responses else "text", "text": text}
