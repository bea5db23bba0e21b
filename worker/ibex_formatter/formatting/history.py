"""The history section: one `role: content` for each turn. Nothing else writes a marker.

Each of the caller's strings is screened once, as it is written. That is how a real marker is told
from one that was typed.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import Final

from . import text
from .forgery import Imitations
from .listed_tools import ListedTools
from .markup import ITEM_SEPARATOR
from .screening import Screen
from .types import Message, OmittedPart, Part, ToolCall, ToolResult

MAX_ROLE_LENGTH: Final = 64
TOOL_ROLES: Final = ("tool", "function")

_COMMON_ROLES = ("user", "assistant", "tool", "system")

_Wrap = Callable[[str, str], str]  # from a result's id and its text to a block


class TurnWriter:
    """With `wrap`, it puts each tool result in a block, but for those of `trusted_tools`."""

    def __init__(self, screen: Screen, wrap: _Wrap | None, trusted_tools: Iterable[str]) -> None:
        self.has_blocks = self._is_in_block = False
        self._screen, self._wrap = screen, wrap
        self._trusted = ListedTools(trusted_tools)
        self._in_turn, self._in_label = screen.forgeries.in_turn, screen.forgeries.in_label
        self._turn = 0
        self._pieces: list[str] = []
        self._unindented = 0  # where the pieces start that `harden` has yet to indent

    def write(self, messages: Iterable[Message]) -> str:
        pieces = self._pieces
        for self._turn, message in enumerate(messages):
            role, content = message.role, message.content
            if type(role) is not str or role not in _COMMON_ROLES:
                role = role.strip() if isinstance(role, str) else role
                if not role and not content:
                    continue
                role = self._uncommon_role(role)
            if self._wrap and role.lower() in TOOL_ROLES:
                content = as_results(content)
            pieces += (role, ": ")
            if speaker := getattr(message, "speaker", ""):
                pieces += ("[name=", self._screened(speaker, self._in_label), "] ")
            if type(content) is str and self._screen.is_plain(content, self._in_turn):
                pieces.append(content)  # most turns, and two calls quicker
            else:
                self._content(content, is_in_result=False)
            if self._screen.harden:
                self._indent()
            pieces.append(ITEM_SEPARATOR)
        return "".join(pieces[:-1])

    def _uncommon_role(self, role: str) -> str:
        place = ("recent_messages", self._turn, "role")
        role = self._screen.inspect_line(role, place, self._in_turn, MAX_ROLE_LENGTH)
        return self._screen.escape_forgeries(role.strip(), self._in_turn)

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
                    label = self._screened(part.type, self._in_label)
                    labels[part.type] = f"[{label if self._screen.harden else part.type}]"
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
        return "&#91;" if self._screen.harden and not self._is_in_block else "["

    def _call(self, call: ToolCall, is_in_result: bool) -> None:
        call_id = (" id=", self._screened(call.id, self._in_label)) if call.id else ()
        name = self._screened(call.name, self._in_label)
        arguments = self._screened(call.arguments, self._in_turn)
        self._pieces += ("tool_call", *call_id, " name=", name, "] ", arguments)
        if self._wrap and not is_in_result:
            self._trusted.note(call)

    def _result(self, result: ToolResult, is_in_result: bool) -> None:
        key, label = (" id=", result.id) if result.id else (" name=", result.name)
        labelled = (key, self._screened(label, self._in_label)) if label else ()
        self._pieces += ("tool_result", *labelled, " error]" if result.failed else "]")
        if self._wrap and not is_in_result and not self._trusted.gave(result):
            self._block(label, result.content, self._wrap)
        else:
            self._pieces.append(" ")
            self._content(result.content, is_in_result=True)

    def _block(self, label: str, output: str | Sequence[Part], wrap: _Wrap) -> None:
        if self._screen.harden:
            self._indent()
        self.has_blocks = self._is_in_block = True
        start = len(self._pieces)
        block_id = (
            text.as_one_clean_line(self._screened(label, self._in_label)) if label else "tool"
        )
        self._content(output, is_in_result=True)
        block = self._screen.fit(wrap(block_id, "".join(self._pieces[start:])))
        self._pieces[start:] = [f"\n{block}"]
        self._is_in_block = False

    def _screened(self, value: object, imitations: Imitations) -> str:
        screen = self._screen
        if screen.is_plain(value, imitations):
            return value
        inspected = screen.inspect(value, ("recent_messages", self._turn, "content"), imitations)
        # A block escapes its own text.
        return inspected if self._is_in_block else screen.escape_forgeries(inspected, imitations)

    def _indent(self) -> None:
        """Indent what is new. The next piece, a separator or a block, is never indented."""
        pieces, start = self._pieces, self._unindented
        pieces[start:] = [text.indent_later_lines("".join(pieces[start:]))]
        self._unindented = len(pieces) + 1


def warn_of_turns(messages: Sequence[Message], screen: Screen) -> None:
    """As writing them would. Most histories pass one test of all their text instead."""
    texts: list[str] = []
    labels: list[str] = []
    for message in messages:
        if message.speaker:
            labels.append(message.speaker)
        if type(content := message.content) is str:
            texts.append(content)
        else:
            _gather(content, texts, labels)
    is_plain = screen.is_plain("\n".join(texts), screen.forgeries.in_turn)
    is_plain = is_plain and screen.is_plain(" ".join(labels), screen.forgeries.in_label)
    if not (is_plain and {message.role for message in messages} <= {*_COMMON_ROLES}):
        TurnWriter(screen, None, ()).write(messages)


def _gather(parts: Sequence[Part], texts: list[str], labels: list[str]) -> None:
    for part in parts:
        if isinstance(part, str):
            texts.append(part)
        elif isinstance(part, ToolCall):
            labels += (part.id, part.name)
            texts.append(part.arguments)
        elif isinstance(part, OmittedPart):
            labels.append(part.type)
            texts.append(f"[{part.type}]")
        else:
            labels += (part.id, part.name)
            if isinstance(part.content, str):
                texts.append(part.content)
            else:
                _gather(part.content, texts, labels)
                if any(isinstance(inner, (ToolCall, ToolResult)) for inner in part.content):
                    labels.append("[")  # a marker inside a result counts as typed


def as_results(content: str | Sequence[Part]) -> list[Part]:
    """All that a tool's turn holds is output, whether or not it came as a result."""
    if not isinstance(content, (list, tuple)) or not content:
        return [ToolResult(content)]
    results: list[Part] = []
    for are_results, run in groupby(content, lambda part: isinstance(part, ToolResult)):
        parts = list(run)
        results += parts if are_results else [ToolResult(parts)]
    return results
