"""Shortcuts for the turns that `usual_forms` reads, which are here for speed alone.

Each leaves any turn that it is not sure of to the general way. A test checks that both agree.
"""

from ..formatting.calls import Calls
from ..formatting.types import Message, ToolCall, ToolResult
from ..reading.history.found import FoundTurn
from ..reading.request import RequestReader
from .editor import Editor
from .outside_text import OutsideText
from .user_turns import UserTurn


class UsualTurns:
    def __init__(
        self, reader: RequestReader, calls: Calls, outside: OutsideText, editor: Editor
    ) -> None:
        self._item_of = reader.item_of
        self._calls = calls
        self._outside = outside
        self._editor = editor

    def plain_user_turn(self, turn: Message, number: int) -> UserTurn | None:
        text = turn.content
        if type(text) is not str or not text or "<" in text or not self._outside.is_plain(text):
            return None
        item, place = self._item_of(number)
        found = FoundTurn("user", text, "", [(*place, "content")])
        return UserTurn(found, number, [(item, "content")], [text], [])

    def take_answer(self, turn: Message) -> bool:
        if type(turn.content) is str:
            self._outside.note_unchanged(turn.content)
            return True
        if ToolResult in map(type, turn.content):
            return False
        for part in turn.content:
            if type(part) is ToolCall:
                self._calls.note(part)
                self._outside.note_unchanged(part.arguments)
            elif type(part) is str:
                self._outside.note_unchanged(part)
        return True

    def take_lone_result(self, turn: Message, number: int) -> bool:
        if len(turn.content) != 1 or type(result := turn.content[0]) is not ToolResult:
            return False
        item, _ = self._item_of(number)
        holder = item if type(item["content"]) is str else item["content"][0]
        is_usual = (
            not holder["content"].startswith("data:")
            and holder.get("name", "") == result.name
            and self._editor.is_harmless(result.name)
            and self._calls.treatment_of(result) == "contained"
        )
        if is_usual:
            holder["content"] = self._outside.quoted(holder["content"])
        return is_usual
