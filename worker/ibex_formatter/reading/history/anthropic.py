"""Anthropic Messages. Its turns, texts and calls have the shapes in `chat`."""

from collections.abc import Sequence
from typing import Any

from ..shape import Id, Json
from . import chat
from .found import FoundResult
from .reader import Parts, PartShape, Reader
from .results import provider_result, result_of


class Result(PartShape):
    """The result of one of the caller's own tools."""

    refused_if_malformed = suspects_any_key = True

    tool_use_id: Id = ""
    content: Any = None

    def parts(self, given: Json, at: Reader) -> Sequence[FoundResult]:
        name = given["name"] if isinstance(given.get("name"), str) else ""
        return (result_of(given, "content", at, self.tool_use_id, name, lists_parts=True),)


class ServerCall(chat.Call):
    """A call of a tool that the provider runs, or of an MCP server's."""

    refused_if_malformed = suspects_any_key = False


class McpResult(Result):
    """The result of an MCP server that the provider called."""

    refused_if_malformed = suspects_any_key = False

    def parts(self, given: Json, at: Reader) -> Sequence[FoundResult]:
        [result] = super().parts(given, at)
        result.treatment = "exempt"
        return (result,)


class ServerResult(PartShape):
    """The result of a tool that the provider ran."""

    tool_use_id: Id = ""
    content: Any

    def parts(self, given: Json, at: Reader) -> Parts:
        result = provider_result(given, "content", at, self.tool_use_id)
        kind = self.content.get("type") if isinstance(self.content, dict) else None
        result.failed |= str(kind).endswith("_error")
        return (result,)


class Document(PartShape):
    """A document. One that is not given as text is omitted."""

    source: Json

    def parts(self, given: Json, at: Reader) -> Parts:
        key = {"text": "data", "content": "content"}.get(str(self.source.get("type")))
        texts = at.within("source", at.parts, self.source.get(key), key) if key else []
        return [*at.captions(given), *(texts or at.omitted("document"))]


class Passage(PartShape):
    """A search result, or the summary that stands for the earlier conversation."""

    content: Any

    def parts(self, given: Json, at: Reader) -> Parts:
        texts = at.parts(self.content, "content") or at.omitted(given.get("type", "searchResult"))
        return [*at.captions(given), *texts]
