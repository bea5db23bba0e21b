"""Contain one result of the caller's own tools: quote its text, and escape all else in it."""

from typing import Any

from ..formatting.types import Place
from ..reading.cursor import Cursor
from ..reading.history.found import Form, FoundResult
from ..reading.history.result_parts import is_data_url, outputs_in
from .editor import Editor


class Results:
    def __init__(self, cursor: Cursor, editor: Editor) -> None:
        self._value_at = cursor.value_at
        self._editor = editor

    def contain(self, result: FoundResult, is_parsed: bool) -> None:
        settled = self._editor.settled
        settled.update(result.non_output_places)
        if isinstance(result.content, list):
            # A result inside a result is the tool's own output, whatever it claims to be.
            for part in result.content:
                if type(part) is FoundResult and part.place not in settled:
                    self.contain(part, is_parsed)
        for place, form in result.outputs:
            self._contain_output(place, "parsed" if is_parsed else form)
        self._escape_the_rest(result)

    def _contain_output(self, place: Place, form: Form) -> None:
        holder = self._value_at(place[:-1])
        value = holder.get(place[-1]) if type(holder) is dict else holder[place[-1]]
        if value is None or form == "unknown":
            return
        if form == "parsed" or is_data_url(value):
            self._editor.escape_parsed(holder, place)
        elif type(value) is str and form != "data":
            self._editor.quote(holder, place)
        elif form != "parts":
            self._editor.escape(holder, place)
        elif type(value) is list:
            for index, part in enumerate(value):
                self._contain_part(part, (*place, index))
        else:
            self._contain_part(value, place)

    def _contain_part(self, part: Any, place: Place) -> None:
        if type(part) is str:
            self._contain_output(place, "parts")
        elif type(part) is dict and place not in self._editor.settled:
            for keys, form in outputs_in(part):
                self._contain_output((*place, *keys), form)

    def _escape_the_rest(self, result: FoundResult) -> None:
        place, editor = result.place, self._editor
        holder = self._value_at(place[:-1])
        for key, value in holder[place[-1]].items():
            # Its id repeats that of the model's call, and must go on matching it.
            if key == "role" or (value == result.id and key.lower().endswith("id")):
                editor.settled.add((*place, key))
        editor.escape_unknown(holder, place)
        # Some formats put a result under a key of a part, which may hold other text beside it.
        is_in_wrapper = type(place[-1]) is str and place[-1] not in ("content", "parts")
        if is_in_wrapper and len(holder) > 1:
            editor.escape_unknown(self._value_at(place[:-2]), place[:-1])
