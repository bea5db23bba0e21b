"""Bedrock Converse. Its turns have the shape in `chat`, and each block is keyed by its kind."""

from typing import Any

from ..cursor import as_text
from ..shape import Id, Json
from .found import FoundCall, FoundResult
from .reader import CitedText, Parts, PartShape, Reader
from .results import has_failed


class ToolUse(PartShape):
    text_field = "input"

    tool_use_id: Id = ""
    name: str
    arguments: Any = None

    def parts(self, given: Json, at: Reader) -> Parts:
        call = FoundCall(self.name, as_text(self.arguments, "arguments"), self.tool_use_id)
        if given.get("type") == "server_tool_use":
            call.result_treatment = "exempt"
        return (call,)


class Result(PartShape):
    tool_use_id: Id = ""
    content: Any = None

    def parts(self, given: Json, at: Reader) -> Parts:
        content = at.in_output(at.parts, self.content, "content")
        result = FoundResult(content, self.tool_use_id, failed=has_failed(given), place=at.place())
        result.outputs = [(at.place("content"), "parts")]
        return (result,)


class Document(PartShape):
    source: Json

    def parts(self, given: Json, at: Reader) -> Parts:
        key = "text" if self.source.get("text") else "content"
        texts = at.within("source", at.parts, self.source.get(key), key)
        return [*at.captions(given), *(texts or at.omitted("document"))]


class GuardContent(PartShape):
    def parts(self, given: Json, at: Reader) -> Parts:
        return at.parts(given.get("text"), "text") or at.omitted("guardContent")


class CitationsContent(PartShape):
    content: Any = None

    def parts(self, given: Json, at: Reader) -> Parts:
        parts = at.parts(self.content, "content")
        return [CitedText(part) if isinstance(part, str) else part for part in parts]


class Nothing(PartShape):
    """A marker that means nothing to a model, such as a cache point."""

    def parts(self, given: Json, at: Reader) -> Parts:
        return ()
