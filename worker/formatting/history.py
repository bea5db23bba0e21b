"""The history section: one `role: content` for each turn.

Turns are first written as they are. Only if that turns up something to warn of or to change, or if
results are to be wrapped, are they written again with each piece screened.
"""

from collections.abc import Iterable, Sequence
from itertools import groupby, starmap
from typing import Final

from . import forgery, markup, text
from .markers import Speller
from .memories import write_blocks
from .screening import Screen, Texts
from .types import Message, Part, ScoredMemory, ToolResult

MAX_ROLE_LENGTH: Final = 64
TOOL_ROLES: Final = ("tool", "function")

_COMMON_ROLES = ("user", "assistant", "tool", "system")
# Holds a block's place while its turn is judged and indented. Screened text has no surrogate.
_BLOCK = "\ud800"


class History:
    def __init__(self, messages: Iterable[Message]) -> None:
        self._messages = list(messages)
        turns: list[str] = []
        speller = Speller()
        texts, has_other_roles = speller.texts, False
        texts.append("")  # so that every text follows a line break once they are joined
        for message in self._messages:
            role, content = message.role, message.content
            if type(role) is not str or role not in _COMMON_ROLES:
                has_other_roles = True
                texts.append(role)
            if type(content) is str:
                texts.append(content)
            else:
                content = speller.content(content)
            if speaker := getattr(message, "speaker", ""):
                content = f"{speller.speaker(speaker)}{content}"
            turns.append(f"{role}: {content}")

        self._turns, labels = turns, speller.labels
        self.texts = Texts(texts + labels, forgery.defuse_turn_text)
        self.has_blocks = False
        self._is_plain = (
            self.texts.are_plain
            and not has_other_roles
            and not forgery.forges_turn(self.texts.joined)
            and not (labels and forgery.may_end_a_marker("".join(labels)))
        )

    def write(self, screen: Screen, nonce: str, wrap_results: bool) -> str:
        turns: Iterable[str] = self._turns
        if wrap_results or not self._is_plain:
            speller = _ScreeningSpeller(screen, nonce if wrap_results else None)
            turns = list(filter(None, starmap(speller.turn, enumerate(self._messages))))
            self.has_blocks = speller.has_blocks
        elif screen.harden:
            turns = map(text.indent_later_lines, turns)
        return markup.ITEM_SEPARATOR.join(turns)


class _ScreeningSpeller(Speller):
    """With a nonce, it also wraps each tool result in a block."""

    def __init__(self, screen: Screen, nonce: str | None) -> None:
        self._screen = screen
        self._nonce = nonce
        self._path = ""
        self._blocks: list[str] = []
        self.has_blocks = False

    def turn(self, index: int, message: Message) -> str:
        screen, role, content = self._screen, message.role, message.content
        role = role.strip() if isinstance(role, str) else role
        if not role and not content:
            return ""
        path = f"recent_messages[{index}]"
        role = screen.one_line(role, f"{path}.role", MAX_ROLE_LENGTH, forgery.defuse_turn_text)
        role = screen.defused(role.strip(), forgery.defuse_turn_text)
        if self._nonce and role.lower() in TOOL_ROLES:
            content = _as_results(content)

        self._path, self._blocks = f"{path}.content", []
        speaker = getattr(message, "speaker", "")
        turn = f"{role}: {self.speaker(speaker) if speaker else ''}{self.content(content)}"
        if forgery.forges_turn(turn) or forgery.forges_turn(text.remove_hidden(turn)):
            screen.warn("forged_structure", self._path)
        if screen.harden:
            turn = text.indent_later_lines(turn)
        pieces = zip(turn.split(_BLOCK), [*self._blocks, ""], strict=True)
        return "".join(piece + block for piece, block in pieces)

    def text(self, value: str) -> str:
        screened = self._screen.outside(value, self._path, forgery.defuse_turn_text)
        return self._screen.defused(screened, forgery.defuse_turn_text)

    def label(self, value: str) -> str:
        if type(value) is str and value.isascii() and value.isidentifier():
            return value
        screened = self._screen.outside(value, self._path, forgery.defuse_label)
        return self._screen.defused(screened, forgery.defuse_label)

    def result(self, result: ToolResult) -> str:
        if self._nonce is None:
            return super().result(result)
        block_id, body = (
            self._screen.outside(value, self._path, forgery.defuse_memory)
            for value in (result.id or result.name or "tool", Speller().content(result.content))
        )
        as_memory = ScoredMemory(text.as_one_clean_line(block_id), "tool_result", body)
        self._blocks.append("\n" + write_blocks([as_memory], self._nonce, self._screen)[0])
        self.has_blocks = True
        return self.result_marker(result) + _BLOCK


def _as_results(content: str | Sequence[Part]) -> list[Part]:
    """All that a tool's turn holds is output, whether or not it came as a result."""
    if not isinstance(content, (list, tuple)) or not content:
        return [ToolResult(content)]
    results: list[Part] = []
    for are_results, run in groupby(content, lambda part: isinstance(part, ToolResult)):
        parts = list(run)
        results += parts if are_results else [ToolResult(parts)]
    return results
