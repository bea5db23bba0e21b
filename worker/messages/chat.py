"""The chat form: the caller's own messages, with outside text contained.

The readers say where each text was found, and this module replaces the strings at those places. It
knows no format. What the model has already seen never changes, so each request extends the last.
"""

import re
from collections.abc import Sequence
from typing import Any

from ..formatting import forgery
from ..formatting.assembly import Assembly, Rules, assemble
from ..formatting.compact import BEFORE_THE_TURN, CompactMarkup
from ..formatting.history import TOOL_ROLES, as_results
from ..formatting.screening import OutOfRoomError
from ..formatting.text import remove_hidden, repair_surrogates
from ..formatting.trusted_tools import TrustedTools
from ..formatting.types import (
    FormatRequest,
    FormatWarning,
    InvalidRequestError,
    Message,
    Problem,
    ToolCall,
    ToolResult,
)
from ..reading.history.found import ForeignResult, FoundPart, FoundText
from ..reading.history.results import listed
from ..reading.request import RequestReader
from ..wire.json_values import is_json, to_utf8

_HISTORY = ("recent_messages",)
_USER_ROLES = ("user", "human")
_SYSTEM_ROLES = ("system", "developer")
_MEDIA = re.compile(  # as a word of a part's type
    "(?<![a-z])(image|audio|video|media|file|document|binary|screenshot|inline|resource$)"
)


def format_chat(
    request: FormatRequest, rules: Rules, reader: RequestReader, room: int
) -> tuple[Assembly, bytes]:
    """Return an assembly with no sections, and the reply's `chat` as JSON."""
    form = _ChatForm(request, rules, reader, room)
    for index, turn in enumerate(request.recent_messages):
        form.contain(turn, index)
    # The turns now lack our own blocks. Assembling them gives the warnings and the memories' lines.
    request.compact = True
    checked = assemble(request, rules, reader.path_as_sent, room)
    warnings = checked.warnings
    included = form.finish(checked.written_memories)
    if included is None:
        warnings.append(FormatWarning("part_omitted", "memories"))

    directive, notice = str(request.directive).strip(), rules.notice_for(checked.nonce, True)
    system = f"{directive}\n\n{notice}" if directive else notice
    try:
        written, was_broken = to_utf8({"system": system, "messages": reader.items})
    except ValueError:
        problem = Problem(reader.path_as_sent(_HISTORY), "must hold no NaN or infinity")
        raise InvalidRequestError([problem]) from None
    if was_broken and all(warning.code != "broken_unicode" for warning in warnings):
        warnings.append(FormatWarning("broken_unicode", reader.path_as_sent(_HISTORY)))
    return Assembly({}, checked.nonce, included or [], warnings), written


class _ChatForm:
    """Changes the request's document in place."""

    def __init__(
        self, request: FormatRequest, rules: Rules, reader: RequestReader, room: int
    ) -> None:
        self._reader, self._at, self._room = reader, reader.at, room
        self._forgeries = rules.forgeries
        self._harden = rules.harden or request.harden
        self._markup = CompactMarkup(request.nonce or "", rules.forgeries, is_json)
        self._trusted = TrustedTools(request.trusted_tools)
        self._user_texts: list[FoundText] = []
        self._unanswered: list[list[FoundText]] = []  # the texts of each such user turn

    def contain(self, turn: Message, number: int) -> None:
        """Contain a turn's results, and take our own blocks out of it so that none is warned of."""
        role = turn.role.strip().lower()
        if role in _SYSTEM_ROLES or not role:
            return
        if is_users := role in _USER_ROLES:
            self._unanswered.append([])
        elif role not in TOOL_ROLES:
            self._unanswered.clear()
        elif turn.content:
            turn.content = as_results(turn.content)
        if isinstance(turn.content, str):
            turn.content = self._user_text(turn.content) if is_users else turn.content
            return
        turn.content = parts = list(turn.content)
        for index, part in enumerate(parts):
            if isinstance(part, ToolCall):
                self._trusted.note(part)
            elif isinstance(part, ToolResult):
                if not (self._trusted.gave(part) or isinstance(part, ForeignResult)):
                    self._result(part, number)
            elif is_users and isinstance(part, str):
                parts[index] = self._user_text(part)

    def finish(self, memory_lines: Sequence[str]) -> list[str] | None:
        """Return the memories that were written, or None if new ones had no turn to join."""
        joins = None
        for texts in self._unanswered:
            own_words = [text for text in texts if self._is_own_words(text)]
            joins = own_words[0] if own_words else joins
            for text in texts if self._harden else ():
                self._harden_user_text(text)

        new = dict.fromkeys(memory_lines)
        for text in self._user_texts if new else ():
            for line in text.split("\n"):
                new.pop(line, None)
        if not new:
            return []
        if joins is None:
            return None
        holder, key = self._at.holder_of(joins.place)
        block = self._markup.opener + "\n".join(new) + self._markup.closer
        holder[key] = block + BEFORE_THE_TURN + holder[key]
        return list(new)

    def _user_text(self, text: str) -> str:
        if isinstance(text, FoundText):
            self._user_texts.append(text)
            self._unanswered[-1].append(text)
        return str(self._markup.after_own_blocks(text))

    def _result(self, result: ToolResult, turn_number: int) -> None:
        """All that it holds is the tool's own, even a part that looks like a provider's result."""
        result.content = parts = listed(result.content)
        for index, part in enumerate(parts):
            if isinstance(part, FoundText):
                parts[index] = self._output(part)
            elif isinstance(part, ToolResult):
                self._result(part, turn_number)
            elif not isinstance(part, FoundPart):
                self._at.warn("not_contained", self._reader.place_of_turn(turn_number))
            elif _MEDIA.search(part.type):  # which may have a name, or be a text file
                holder, key = self._at.holder_of(part.place)
                holder[key] = self._defused(holder[key])
            else:
                self._at.warn("not_contained", part.place)

    def _output(self, output: FoundText) -> str:
        """Replace it in the document. Return the text to warn of: none, if it is our own block."""
        holder, key = self._at.holder_of(output.place)
        if not isinstance(given := holder[key], str) or output.kind == "title":
            holder[key] = self._defused(given)
            return output
        # A block is quoted again from its inside. That leaves ours as it is, but no imitation.
        inside = self._markup.inside(given)
        text = given if inside is None else inside
        holder[key] = block = self._markup.result("", remove_hidden(text) if self._harden else text)
        self._room -= len(block)
        if self._room < 0:
            raise OutOfRoomError
        return "" if block == given else given

    def _defused(self, data: Any) -> Any:
        """The provider writes data as JSON, so it stays data."""
        if type(data) is str:
            if self._forgeries.in_schema.is_plain(data):
                return data
            text = repair_surrogates(remove_hidden(data) if self._harden else data)
            text = self._forgeries.in_schema.escape(text)
            return forgery.replace_tag_starts(text, "&lt;") if "<" in text else text
        if type(data) is list:
            return list(map(self._defused, data))
        if type(data) is not dict:
            return data
        members: dict[str, Any] = {}
        for key, value in data.items():
            new_key = self._defused(key)
            while new_key != key and (new_key in data or new_key in members):
                new_key += f" {len(members)}"  # or one value would replace another
            members[new_key] = self._defused(value)
        return members

    def _is_own_words(self, text: FoundText) -> bool:
        holder, key = self._at.holder_of(text.place)
        return isinstance(holder[key], str) and text.kind == "own"

    def _harden_user_text(self, text: FoundText) -> None:
        holder, key = self._at.holder_of(text.place)
        if isinstance(holder[key], str):
            own_words = self._markup.after_own_blocks(text)
            blocks = text[: len(text) - len(own_words)]
            holder[key] = blocks + self._forgeries.tokens.escape(remove_hidden(own_words))
