"""A shortcut for the usual history, in which one test of all its text finds nothing to escape.

It is here for speed alone, and a test checks that `history` writes the same.
"""

from collections.abc import Sequence

from .screening import Screen
from .types import Message, Part, ToolCall, ToolResult

_STARTS = {role: f"\n{role}: " for role in ("user", "assistant", "tool", "system")}


def write_if_plain(messages: Sequence[Message], screen: Screen) -> str | None:
    pieces: list[str] = []
    texts: list[str] = []
    labels: list[str] = []
    for message in messages:
        if type(message) is not Message or message.speaker or type(message.role) is not str:
            return None
        start = _STARTS.get(message.role)
        content: str | None
        if type(message.content) is str:
            content = message.content
            texts.append(content)
        else:
            content = _parts(message.content, texts, labels)
        if start is None or content is None:
            return None
        pieces += (start, content)
    # Texts are parted by a space, since a turn's first line is no role line.
    is_plain = screen.is_plain(" ".join(texts), screen.forgeries.in_turn)
    if is_plain and labels:
        joined = ",".join(labels)
        is_plain = " " not in joined and screen.is_plain(joined, screen.forgeries.in_label)
    return "".join(pieces)[1:] if is_plain else None


def _parts(parts: Sequence[Part], texts: list[str], labels: list[str]) -> str | None:
    """Only a text that comes first, calls with ids, and results with ids that did not fail."""
    if type(parts) is not list:
        return None
    lines: list[str] = []
    for part in parts:
        if type(part) is ToolCall:
            call_id, text = part.id, part.arguments
            labels += (call_id, part.name)
            if not call_id or not type(call_id) is type(text) is type(part.name) is str:
                return None
            lines.append(f"[tool_call id={call_id} name={part.name}] {text}")
        elif type(part) is ToolResult and type(part.content) is str and not part.failed:
            text = part.content
            labels.append(part.id)
            if not part.id or type(part.id) is not str:
                return None
            lines.append(f"[tool_result id={part.id}] {text}")
        elif type(part) is str and part and not lines:
            text = part
            lines.append(text)
        else:
            return None
        texts.append(text)
    return "\n".join(lines)
