"""Pydantic AI. Each part of a request is a turn, and a response is one turn."""

from typing import Any

from ...formatting.types import ToolCall
from ..cursor import as_text
from ..lost_text import refuse_lost_text, warn_of_prose
from ..shape import Id, Json, validated
from .found import Author, FoundResult, FoundTurn
from .reader import Parts, PartShape, Reader, Turns, TurnShape
from .results import listed, provider_result, result_of

_TEXT_KINDS = (
    "text",
    "system-prompt",
    "user-prompt",
    "retry-prompt",
    "retry-feedback",
    "compaction",
)
_MEDIA_KINDS = ("binary", "image-url", "audio-url", "document-url", "video-url", "uploaded-file")
_UNSENT = "metadata"  # which is for the app, and no model sees


class Prompt(FoundTurn):
    """What a user said. Its texts are bare strings, or parts with a `kind`."""

    __slots__ = ()

    def key_of_words(self, part: Json) -> str | None:
        return "content" if part.get("kind") == "text-content" else super().key_of_words(part)

    def text_part(self, text: str, turn: Json, other_parts: list[Any]) -> object:
        return text


class Remark(FoundTurn):
    """What the framework says under the user's role, such as a request to try again."""

    __slots__ = ()

    def author(self) -> Author:
        return "framework"


class ModelMessage(TurnShape):
    """A request or a response, from `all_messages()`."""

    kind: str
    parts: list[Any]
    instructions: Any = None

    @staticmethod
    def fits(item: Json) -> bool:
        return "parts" in item and item.get("kind") in ("request", "response")

    def turns(self, given: Json, at: Reader) -> Turns:
        # Every request repeats them, so warn only of the first. They belong in the directive.
        if self.instructions and all(place[-1] != "instructions" for _, place in at.warnings):
            at.warn_omitted("instructions")
        warn_of_prose(given, ModelMessage, at)
        if not self.parts:
            refuse_lost_text(given, ModelMessage, "parts", usual_keys_only=True)
        if self.kind == "response":
            parts = at.each("parts", self.parts, lambda part: at.read(MessagePart, part))
            return (FoundTurn("assistant", parts),)
        return at.each("parts", self.parts, lambda part: _request_turn(part, at))


class MessagePart(PartShape):
    part_kind: str
    content: Any = None
    transcript: str = ""
    tool_name: str = ""
    tool_call_id: Id = ""
    arguments: Any = None
    outcome: str = "success"

    @property
    def is_result(self) -> bool:
        is_retry = self.part_kind == "retry-prompt" and bool(self.tool_name)
        return is_retry or self.part_kind.endswith("tool-return")

    def parts(self, given: Json, at: Reader) -> Parts:
        if self.part_kind.endswith("tool-call"):
            arguments = as_text(self.arguments, "arguments")
            return (ToolCall(self.tool_name, arguments, self.tool_call_id),)
        if self.is_result:
            result = self._result(given, at)
            result.failed |= self.outcome != "success" or self.part_kind == "retry-prompt"
            if self.outcome == "denied":
                result.content, result.treatment = result.content or "denied", "exempt"
            return (result,)
        if self.part_kind == "compaction":
            at.note_compaction()
        is_for_one_request = self.part_kind == "system-prompt" and given.get("scope") == "request"
        if is_for_one_request and at.any_later_item(_starts_another_request):
            return at.omitted("expired")
        if self.part_kind == "user-prompt" and isinstance(self.content, list):
            return at.each("content", self.content, lambda item: _prompt_item(item, at))
        if self.part_kind in _TEXT_KINDS and self.content is not None:
            return listed(as_text(self.content, "content"))
        return at.parts(self.transcript, "transcript") or at.omitted(self.part_kind)

    def _result(self, given: Json, at: Reader) -> FoundResult:
        is_builtin = self.part_kind.startswith("builtin")
        result = FoundResult("", self.tool_call_id, self.tool_name, place=at.place())
        if _is_media(self.content):
            result.content = at.within("content", _returned_item, self.content, at)
        elif isinstance(self.content, list) and any(map(_is_media, self.content)):
            result.content = at.each("content", self.content, lambda item: _returned_item(item, at))
            others = [index for index, item in enumerate(self.content) if not _is_media(item)]
            result.outputs = [(at.place("content", index), "text_or_data") for index in others]
        else:
            read = provider_result if is_builtin else result_of
            result = read(given, "content", at, self.tool_call_id, self.tool_name)
        result.non_output_places = [at.place(_UNSENT)]
        if is_builtin or given.get("tool_kind"):  # it reads its own kinds of result back
            result.treatment = "exempt" if is_builtin else "parsed"
        return result


def _request_turn(given: Any, at: Reader) -> Turns:
    part = validated(MessagePart, given)
    role = "tool" if part.is_result else "system" if part.part_kind == "system-prompt" else "user"
    place = at.place("transcript" if part.transcript and part.content is None else "content")
    kind = FoundTurn if role != "user" else Prompt if part.part_kind == "user-prompt" else Remark
    return (kind(role, at.parts_of(part, given), places=[place]),)


def _starts_another_request(previous: Json, item: Json) -> bool:
    return previous.get("kind") == "response" and item.get("kind") == "request"


def _is_media(item: object) -> bool:
    if not isinstance(item, dict) or item.get("kind") not in _MEDIA_KINDS:
        return False
    return not item.keys().isdisjoint(("data", "url", "file_id"))


def _returned_item(item: Any, at: Reader) -> Parts:
    return at.omitted(item["kind"]) if _is_media(item) else listed(as_text(item, None))


def unsent_attributes(value: object) -> set[str]:
    is_ours = hasattr(value, "part_kind") or type(value).__module__ == "pydantic_ai.messages"
    return {_UNSENT} if is_ours else set()


def unsent_key(item: Json) -> str | None:
    """Every request repeats the instructions, which would soon fill the limit on size."""
    return "instructions" if item.get("kind") == "request" else None


def _prompt_item(item: object, at: Reader) -> Parts:
    if not isinstance(item, dict) or not isinstance(kind := item.get("kind"), str):
        return at.part(item)
    if kind.endswith("-content") and isinstance(item.get("content"), str):
        return at.parts(item["content"], "content")
    return () if kind == "cache-point" else at.omitted(kind)
