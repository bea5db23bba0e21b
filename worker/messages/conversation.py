"""One pass over the turns, which contains every result and warns of all text as a context would."""

import math
import re
from collections.abc import Sequence

from ..formatting.assembly import Assembly, Rules, nonce_and_screen
from ..formatting.compact import CompactMarkup
from ..formatting.history import TOOL_ROLES, as_results, warn_of_turns
from ..formatting.memories import screened_in_order
from ..formatting.tools import write_tools
from ..formatting.types import (
    FormatRequest,
    FormatWarning,
    InvalidRequestError,
    Message,
    OmittedPart,
    Part,
    Place,
    Problem,
    ToolCall,
    ToolResult,
)
from ..reading.history.found import FoundResult, FoundTurn
from ..reading.history.results import listed
from ..reading.request import RequestReader
from ..wire.json_values import is_json, to_utf8
from .exemptions import Exemptions
from .results import Results
from .unknown_results import unknown_results
from .user_turns import UserTurn

_USER_ROLES = ("user", "human")
_MODEL_ROLES = ("assistant", "model", "ai", "agent", "bot", "chatbot")
_SYSTEM_ROLES = ("system", "developer", "")
_BLOCK = re.compile('<ibex_memory nonce="[^<]*+</ibex_memory>')


class Conversation:
    def __init__(self, request: FormatRequest, rules: Rules, reader: RequestReader, room: int):
        self.reader, self._at = reader, reader.at
        self.nonce, self.screen = nonce_and_screen(request, rules, math.inf)
        self.markup = CompactMarkup(self.nonce, rules.forgeries, is_json)
        self._results = Results(reader.at, self.markup, self.screen, room, reader.options.view)
        self._exemptions = Exemptions(request.trusted_tools, reader.fields.tool_schemas)
        directive = self.screen.repair(request.directive, ("directive",)).strip()
        self.notice = rules.notice_for(self.nonce, is_compact=True)
        self.system = f"{directive}\n\n{self.notice}" if directive else self.notice

        self.turns = list(request.recent_messages)
        self.user_turns: list[UserTurn] = []
        self.last_answer = -1  # the number of the model's last turn
        self.had_blocks = False
        for number, turn in enumerate(self.turns):
            if turn.role == "assistant" and type(turn.content) is str:  # to save the call
                self.last_answer = number
            elif (role := turn.role.strip().lower()) not in _SYSTEM_ROLES:
                self._contain(turn, number, role)
        warn_of_turns(self.turns, self.screen)
        memories = request.packed.memories if request.packed else ()
        self.memories = screened_in_order(memories, self.screen)
        write_tools(request.tool_schemas or [], self.screen)
        self.warnings = self.screen.conclude(reader.path_as_sent)

    def reply(self, memory_lines: list[str], **fields: str) -> tuple[Assembly, bytes]:
        """An assembly with no sections, and as JSON the system prompt, messages and `fields`."""
        path = self.reader.history_key
        try:
            body = {"system": self.system, "messages": self.reader.items, **fields}
            written, was_broken = to_utf8(body)
        except ValueError:
            raise InvalidRequestError([Problem(path, "must hold no NaN or infinity")]) from None
        if was_broken and all(warning.code != "broken_unicode" for warning in self.warnings):
            self.warnings.append(FormatWarning("broken_unicode", path))
        return Assembly({}, self.nonce, memory_lines, self.warnings), written

    def _contain(self, turn: Message, number: int, role: str) -> None:
        """Also leave in `turn` just what is to be warned of, which our own blocks are not."""
        results, item = self._results, self.reader.place_of_turn(number)
        places = turn.places if type(turn) is FoundTurn else [(*item, "content")]
        if role in TOOL_ROLES and type(turn.content) is str:
            turn.content = [ToolResult(turn.content)]
        for part in (type(turn) is FoundTurn and turn.results) or listed(turn.content):
            if isinstance(part, ToolCall):
                self._exemptions.note(part)
            elif isinstance(part, ToolResult):
                self._result(part, item)
        if role in _USER_ROLES:
            self._user_turn(turn, number, places)
        elif role not in TOOL_ROLES:
            self.last_answer = number
            for place in places if role not in _MODEL_ROLES else ():
                results.loose.escape_unknown(place)
        elif type(turn) is FoundTurn and turn.content:
            turn.content = as_results(turn.content)
        if type(turn) is FoundTurn and self.reader.ends_its_item(number):
            for place in unknown_results(self._at.value_at(item), item, results.loose.settled):
                results.loose.escape_unknown(place)

        if results.own_blocks:
            turn.content, self.had_blocks = _without(results.own_blocks, turn.content), True
            results.own_blocks.clear()
        if forged := results.loose.forged:
            turn.content, results.loose.forged = [*listed(turn.content), *forged], []

    def _result(self, result: ToolResult, item: Place) -> None:
        treatment = self._exemptions.treatment_of(result)
        if type(result) is not FoundResult:
            fields, text = self._at.value_at(item), str(result.content)
            if treatment == "contained" and "name" not in fields and not text.startswith("data:"):
                fields["content"] = self._results.block(text)  # most results, and much quicker
                return
            result = FoundResult(
                text, result.id, place=item, outputs=[((*item, "content"), "data")]
            )
        self._results.treat(result, treatment)

    def _user_turn(self, turn: Message, number: int, places: Sequence[Place]) -> None:
        parts = listed(turn.content)
        words = [part for part in parts if isinstance(part, str)]
        has_media = OmittedPart in map(type, parts)
        if places and (words or has_media):
            contents = [(self._at.value_at(place[:-1]), place) for place in places]
            results = self._results.loose.settled
            self.user_turns.append(UserTurn(number, words, has_media, contents, results))
        if any(text.startswith(self.markup.opener) for text in words):
            markup = self.markup
            as_typed = markup.as_typed if self.reader.options.view else markup.after_own_blocks
            turn.content = [as_typed(part) if isinstance(part, str) else part for part in parts]


def _without(blocks: set[str], content: str | Sequence[Part]) -> str | list[Part]:
    if isinstance(content, str):
        if content in blocks:
            return ""
        return _BLOCK.sub(lambda found: "" if found[0] in blocks else found[0], content)
    for part in content:
        if isinstance(part, ToolResult):
            part.content = _without(blocks, part.content)
    return [str(_without(blocks, part)) if isinstance(part, str) else part for part in content]
