"""Put what a tool returned in blocks, and leave the rest of its result to `loose_text`."""

from collections.abc import Iterable
from typing import Any

from ..formatting.compact import CompactMarkup
from ..formatting.screening import OutOfRoomError, Screen
from ..formatting.text import remove_hidden
from ..formatting.types import Place, Step
from ..limits import MAX_RESULT_PARTS
from ..reading.cursor import Cursor, as_text
from ..reading.history import pydantic_ai
from ..reading.history.found import Form, FoundResult, Treatment
from ..reading.history.result_parts import is_data_url, is_media, outputs_in
from ..reading.shape import Json
from ..wire.errors import RefusalError
from .loose_text import LooseText


class Results:
    """A view puts data in blocks too. The chat form replaces only strings."""

    def __init__(
        self, at: Cursor, markups: list[CompactMarkup], screen: Screen, room: int, is_view: bool
    ) -> None:
        """New blocks are in the first markup. A stored history may have them in any of these."""
        self._at, self._markups, self._screen, self._is_view = at, markups, screen, is_view
        self._room, self._parts_left = room, MAX_RESULT_PARTS
        self.own_blocks: set[str] = set()  # that the results held already
        self.loose = LooseText(at, screen, self._is_own_block)

    def treat(self, result: FoundResult, treatment: Treatment) -> None:
        if treatment == "exempt":
            self.loose.settled.add(result.place)
        else:
            self.loose.settled.update(result.not_the_tools)
            self._contain(result, is_parsed=treatment == "parsed")

    def contain_if_usual(self, item: Json) -> bool:
        is_usual = self.loose.is_a_word(item.get("name", "")) and item["content"][:5] != "data:"
        if is_usual:
            item["content"] = self.block(item["content"])
        return is_usual

    def block(self, output: str) -> str:
        """Quoting again leaves our blocks unchanged, and escapes forged ones."""
        if not output:
            return output
        markup, text = self._opened(output) or (self._markups[0], output)
        block = markup.result("", remove_hidden(text) if self._screen.harden else text)
        if block == output:
            self.own_blocks.add(block)
        return self.fit(block)

    def fit(self, block: str) -> str:
        """Count it against the size of a reply. Quoting can make text six times as long."""
        self._room -= len(block)
        if self._room < 0:
            raise OutOfRoomError
        return block

    def _opened(self, text: str) -> tuple[CompactMarkup, str] | None:
        """The markup of a block with our nonce, and what lies between its tags."""
        for markup in self._markups if text.startswith("<") else ():
            if (inside := markup.inside(text)) is not None:
                return markup, inside
        return None

    def _is_own_block(self, text: str) -> bool:
        return self._opened(text) is not None and self.block(text) == text

    def _contain(self, result: FoundResult, is_parsed: bool) -> None:
        # A result inside a result is the tool's own output, whatever it claims to be.
        for part in result.content if isinstance(result.content, list) else ():
            if type(part) is FoundResult and part.place not in self.loose.settled:
                self._contain(part, is_parsed)
        for place, form in result.outputs:
            self._output(place, "parsed" if is_parsed else form)
        # Its id repeats that of the model's call, and must go on matching it.
        members = self._at.value_at(result.place).items()
        ids = [key for key, value in members if value == result.id and key.lower().endswith("id")]
        self.loose.settled.update((*result.place, key) for key in ("role", *ids))
        self.loose.escape_unknown(result.place)
        if type(key := result.place[-1]) is str and key not in ("content", "parts"):
            self.loose.escape_unknown(result.place[:-1])  # a wrapper, as Bedrock's part is

    def _output(self, place: Place, form: Form) -> None:
        holder, key = self._at.value_at(place[:-1]), place[-1]
        value = holder.get(key) if type(holder) is dict else holder[key]
        if value is None or form == "unknown":
            return
        if form == "parsed" or is_data_url(value):
            self.loose.escape_parsed(place)
        elif form == "items":
            for index, item in self._counted(value):
                self._output((*place, index), "unknown" if pydantic_ai.is_media(item) else "data")
        elif type(value) is str or (self._is_view and form != "parts"):
            self.loose.settled.add((*place[:-1], self._put_block(holder, key, form)))
        elif form != "parts":
            self.loose.escape_data(place)
        elif type(value) is not list:
            self._part(value, place)
        else:
            for index, part in self._counted(value):
                self._part(part, (*place, index))

    def _put_block(self, holder: Any, key: Step, form: Form) -> Step:
        """Return the key that it is under."""
        value = holder[key]
        if form == "object" and type(value) is not str:
            match value:
                case {"output": str(text)} if len(value) == 1 and self._is_own_block(text):
                    self.own_blocks.add(as_text(value, None))
                case _:
                    holder[key] = {"output": self.block(as_text(value, None))}
            return key
        if form == "typed" and self._is_view:
            holder["type"] = holder["type"].replace("json", "text")
        elif form == "keyed" and self._is_view and "text" not in holder:
            del holder[key]
            key = "text"
        holder[key] = self.block(as_text(value, None))
        return key

    def _counted(self, parts: list[Any]) -> Iterable[tuple[int, Any]]:
        self._parts_left -= len(parts)
        if self._parts_left < 0:
            raise RefusalError("too_large", f"results may have {MAX_RESULT_PARTS:,} parts in all")
        return enumerate(parts)

    def _part(self, part: Any, place: Place) -> None:
        if type(part) is str:
            self._output(place, "parts")
        elif type(part) is dict and place not in self.loose.settled:
            outputs = outputs_in(part)
            for keys, form in outputs:
                self._output((*place, *keys), form)
            if not (outputs or self._is_view or is_media(part)):
                self.loose.warn(place)
