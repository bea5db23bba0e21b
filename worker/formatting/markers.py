"""The exact spelling of a turn's parts. Nothing else writes a marker.

Every string of the caller's passes through `text` or `label`, which is how a real marker is told
from one that was typed.
"""

from collections.abc import Sequence

from .types import OmittedPart, Part, ToolCall, ToolResult

_MARKED = frozenset((ToolCall, ToolResult))


class Speller:
    """Writes the caller's strings as they are, and keeps them to be tested together."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self.labels: list[str] = []

    def text(self, value: str) -> str:
        self.texts.append(value)
        return value

    def label(self, value: str) -> str:
        """An id, a name or a type, which is written inside a marker."""
        self.labels.append(value)
        return value

    def speaker(self, name: str) -> str:
        return f"[name={self.label(name)}] "

    def content(self, content: str | Sequence[Part]) -> str:
        if not isinstance(content, (list, tuple)):
            return self.text(content)  # type: ignore[arg-type]
        lines: list[str] = []
        texts: list[str] = []  # adjacent ones are screened as one
        for part in content:
            if isinstance(part, str):
                if part:
                    texts.append(part)
            elif isinstance(part, OmittedPart):  # as text: the type INST would spell a token
                texts.append(f"[{self.label(part.type)}]")
            else:
                if texts:
                    lines.append(self.text("\n".join(texts)))
                    texts = []
                lines.append(self.call(part) if isinstance(part, ToolCall) else self.result(part))
        if texts:
            lines.append(self.text("\n".join(texts)))
        return "\n".join(lines)

    def call(self, call: ToolCall) -> str:
        call_id = f" id={self.label(call.id)}" if call.id else ""
        return f"[tool_call{call_id} name={self.label(call.name)}] {self.text(call.arguments)}"

    def result(self, result: ToolResult) -> str:
        output = self.content(content := result.content)
        # A tool chooses its own output, so a marker inside a result counts as typed.
        if isinstance(content, (list, tuple)) and not _MARKED.isdisjoint(map(type, content)):
            output = self.text(output)
        return f"{self.result_marker(result)} {output}"

    def result_marker(self, result: ToolResult) -> str:
        of = ""
        if result.id or result.name:
            of = f" {'id' if result.id else 'name'}={self.label(result.id or result.name)}"
        return f"[tool_result{of}{' error' if result.failed else ''}]"
