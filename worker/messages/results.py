"""Put what a tool returned in blocks, and leave the rest of its result to `loose_text`."""

from typing import Any

from ..formatting.compact import CompactMarkup
from ..formatting.screening import OutOfRoomError, Screen
from ..formatting.text import remove_hidden
from ..formatting.types import Place
from ..reading.cursor import Cursor
from ..reading.history.found import Form, FoundResult
from ..reading.history.result_parts import is_media, outputs_in
from .loose_text import LooseText


class Results:
    def __init__(self, at: Cursor, markup: CompactMarkup, screen: Screen, room: int) -> None:
        self._at, self._markup, self._screen, self._room = at, markup, screen, room
        self.own_blocks: set[str] = set()  # that results already held
        self.loose = LooseText(at, screen, self._is_own_block)

    def leave(self, result: FoundResult) -> None:
        self.loose.settled.add(result.place)

    def contain(self, result: FoundResult) -> None:
        self.loose.settled.update(result.not_the_tools)
        self._contain(result)

    def block(self, output: str) -> str:
        """Quoting again leaves our blocks unchanged, and escapes forged ones."""
        if not output:
            return output
        inside = self._markup.inside(output)
        text = output if inside is None else inside
        block = self._markup.result("", remove_hidden(text) if self._screen.harden else text)
        if block == output:
            self.own_blocks.add(block)
        self._room -= len(block)
        if self._room < 0:
            raise OutOfRoomError
        return block

    def _is_own_block(self, text: str) -> bool:
        return self._markup.inside(text) is not None and self.block(text) == text

    def _contain(self, result: FoundResult) -> None:
        """A result inside a result is the tool's own output, whatever it claims to be."""
        for part in result.content if isinstance(result.content, list) else ():
            if isinstance(part, FoundResult) and part.place not in self.loose.settled:
                self._contain(part)
        for place, form in result.outputs:
            self._output(place, form)
        self.loose.escape_unknown(result.place)

    def _output(self, place: Place, form: Form) -> None:
        holder, key = self._at.value_at(place[:-1]), place[-1]
        value = holder.get(key) if type(holder) is dict else holder[key]
        if value is None or form == "unknown":
            return
        if form == "parsed":
            self.loose.escape_parsed(place)
        elif type(value) is str:
            holder[key] = self.block(value)
            self.loose.settled.add(place)
        elif form != "parts":
            self.loose.escape_data(place)
        elif type(value) is not list:
            self._part(value, place)
        else:
            for index, part in enumerate(value):
                self._part(part, (*place, index))

    def _part(self, part: Any, place: Place) -> None:
        if type(part) is str:
            self._output(place, "parts")
        elif type(part) is dict and place not in self.loose.settled:
            outputs = outputs_in(part)
            for keys, form in outputs:
                self._output((*place, *keys), form)
            if not outputs and not is_media(part):
                self.loose.uncontained[place] = None
