"""The history section: one `role: content` for each turn. Readers never write a marker.

Each of the caller's strings is screened once, as it is written. That is how a real marker is told
from one that was typed.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import Final

from . import text
from .calls import Calls
from .forgery import Imitations, holds_later_role_line
from .markup import ITEM_SEPARATOR
from .plain_history import write_if_plain
from .screening import Screen
from .types import Message, OmittedPart, Part, ToolCall, ToolResult

MAX_ROLE_LENGTH: Final = 64
TOOL_ROLES: Final = ("tool", "function")
SYSTEM_ROLES: Final = ("system", "developer")

_COMMON_ROLES = ("user", "assistant", "tool", "system")

_Wrap = Callable[[str, str], str]  # from a result's id and its text to a block


class TurnWriter:
    """With `wrap`, it puts each tool result in a block, but for those of `trusted_tools`."""

    def __init__(self, screen: Screen, wrap: _Wrap | None, trusted_tools: Iterable[str]) -> None:
        self.has_blocks = self._is_in_block = False
        self._screen, self._wrap = screen, wrap
        self._calls = Calls(trusted_tools)
        self._in_turn, self._in_label = screen.forgeries.in_turn, screen.forgeries.in_label
        self._in_result_label = screen.forgeries.in_result_label
        self._turn = 0
        self._pieces: list[str] = []
        self._blocks: set[int] = set()  # the indexes of the pieces that are blocks
        self._holds_role_line = False  # the turn that is being written

    def write(self, messages: Iterable[Message]) -> str:
        if type(messages) is list and not (self._wrap or self._screen.harden):
            plain = write_if_plain(messages, self._screen)
            if plain is not None:
                return plain
        pieces = self._pieces
        for self._turn, message in enumerate(messages):
            role, content = message.role, message.content
            if type(role) is not str or role not in _COMMON_ROLES:
                role = role.strip() if isinstance(role, str) else role
                if not role and not content:
                    continue
                role = self._uncommon_role(role)
            if self._wrap and role.lower() in TOOL_ROLES:
                content = _as_results(content)
            start = len(pieces)
            pieces += (role, ": ")
            if speaker := getattr(message, "speaker", ""):
                pieces += ("[name=", self._screened(speaker, self._in_label), "] ")
            self._content(content, is_in_result=False)
            if self._holds_role_line or self._screen.harden:
                self._indent(start)
            pieces.append(ITEM_SEPARATOR)
        return "".join(pieces[:-1])

    def _uncommon_role(self, role: str) -> str:
        place = ("recent_messages", self._turn, "role")
        role = self._screen.inspect_line(role, place, self._in_turn, MAX_ROLE_LENGTH)
        return self._screen.escape(role.strip(), self._in_turn)

    def _content(self, content: str | Sequence[Part], is_in_result: bool) -> None:
        """One part a line. Adjacent texts are screened as one, with the line break before them."""
        if not isinstance(content, (list, tuple)):
            self._pieces.append(self._screened(content, self._in_turn))
            return
        lines: list[str] = []
        labels: dict[str, str] = {}  # a turn may have thousands of parts of one type
        for part in content:
            if isinstance(part, str):
                if part:
                    lines.append(part)
            elif isinstance(part, OmittedPart):  # as text, since the type INST would spell a token
                if part.type not in labels:
                    labels[part.type] = f"[{self._screened(part.type, self._in_label)}]"
                lines.append(labels[part.type])
            else:
                if lines:
                    self._pieces += (self._screened("\n".join(lines), self._in_turn), "\n")
                self._pieces.append(self._typed_bracket() if is_in_result else "[")
                if isinstance(part, ToolCall):
                    self._call(part, is_in_result)
                else:
                    self._result(part, is_in_result)
                lines = [""]
        if any(lines):
            self._pieces.append(self._screened("\n".join(lines), self._in_turn))

    def _typed_bracket(self) -> str:
        """A tool chooses its own output, so a marker inside a result counts as typed."""
        self._screen.warn("forged_structure", ("recent_messages", self._turn, "content"))
        return "[" if self._is_in_block else "&#91;"

    def _call(self, call: ToolCall, is_in_result: bool) -> None:
        call_id = (" id=", self._screened(call.id, self._in_label)) if call.id else ()
        name = self._screened(call.name, self._in_label)
        arguments = self._screened(call.arguments, self._in_turn)
        self._pieces += ("tool_call", *call_id, " name=", name, "] ", arguments)
        if self._wrap and not is_in_result:
            self._calls.note(call)

    def _result(self, result: ToolResult, is_in_result: bool) -> None:
        key, label = (" id=", result.id) if result.id else (" name=", result.name)
        labelled = (key, self._screened(label, self._in_result_label)) if label else ()
        self._pieces += ("tool_result", *labelled, " error]" if result.failed else "]")
        if self._wrap and not is_in_result and self._calls.treatment_of(result) != "trusted":
            self._block(label, result.content, self._wrap)
        else:
            self._pieces.append(" ")
            self._content(result.content, is_in_result=True)

    def _block(self, label: str, output: str | Sequence[Part], wrap: _Wrap) -> None:
        self.has_blocks = self._is_in_block = True
        start = len(self._pieces)
        block_id = (
            text.as_one_clean_line(self._screened(label, self._in_label)) if label else "tool"
        )
        self._content(output, is_in_result=True)
        block = self._screen.fit(wrap(block_id, "".join(self._pieces[start:])))
        self._pieces[start:] = [f"\n{block}"]
        self._blocks.add(start)
        self._is_in_block = False

    def _screened(self, value: object, imitations: Imitations) -> str:
        screen = self._screen
        if screen.is_plain(value, imitations):
            return value
        inspected = screen.inspect(value, ("recent_messages", self._turn, "content"), imitations)
        if self._is_in_block:  # which escapes its own text
            return inspected
        if imitations is self._in_turn and holds_later_role_line(inspected):
            self._holds_role_line = True
        return screen.escape(inspected, imitations)

    def _indent(self, start: int) -> None:
        """Indent the later lines of the turn whose pieces begin at `start`, but for its blocks."""
        pieces = self._pieces
        runs = groupby(range(start, len(pieces)), self._blocks.__contains__)
        texts = [(is_block, "".join(map(pieces.__getitem__, run))) for is_block, run in runs]
        pieces[start:] = [
            run if is_block else text.indent_later_lines(run) for is_block, run in texts
        ]
        self._blocks.clear()
        self._holds_role_line = False


def _as_results(content: str | Sequence[Part]) -> list[Part]:
    """All that a tool's turn holds is output, whether or not it came as a result."""
    if not isinstance(content, (list, tuple)) or not content:
        return [ToolResult(content)]
    results: list[Part] = []
    for are_results, run in groupby(content, lambda part: isinstance(part, ToolResult)):
        parts = list(run)
        results += parts if are_results else [ToolResult(parts)]
    return results
