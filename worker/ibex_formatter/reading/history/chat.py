"""OpenAI Chat Completions, and the `{role, content}` turn that most other formats share."""

import re
from collections.abc import Sequence
from typing import Any

from pydantic import Field

from ...formatting.history import TOOL_ROLES
from ...formatting.types import Part, Place, ToolCall, ToolResult
from ...wire.errors import BadFieldsError
from ..cursor import as_text
from ..lost_text import CONVERT, refuse_empty_turn, refuse_lost_text, warn_of_prose
from ..shape import Id, Json, Shape, spelt, validated
from .found import FoundCall, FoundResult, FoundTurn, treatment_by_caller
from .reader import CitedText, Parts, PartShape, Reader, Turns, TurnShape
from .results import add_error, listed, pass_failure_down, result_of

_USUAL_KEYS = {"type", "role", "content", "name", "tool_calls", "tool_call_id"}
_WRITTEN = spelt("content", "tool_calls", "tool_call_id", "function_call", "refusal", "audio")
_UNWRITTEN = frozenset(
    spelt(
        *("parts", "reasoning", "reasoning_content", "reasoning_details", "thinking"),
        *("structured_content", "tool_invocations"),
    )
)
_STRUCTURED = spelt("structured_content")  # which a result reads for itself
_EXTRA_TEXTS = ("reasoning", "reasoning_content", "refusal")
_EXTRA_CALLS = ("tool_calls", "function_call")
_IN_AN_ENVELOPE = re.compile("tool[-_](result|error|approval-response)")


class Text(PartShape):
    """Text."""

    refused_if_malformed = True
    text_field = "text"

    text: str

    def parts(self, given: Json, at: Reader) -> Parts:
        if not self.text:
            return ()
        match given.get("providerOptions"):
            case {"anthropic": {"type": "compaction"}}:  # as Vercel gives one
                at.note_compaction()
        return (CitedText(self.text) if given.get("citations") else self.text,)


class Refusal(PartShape):
    """A model's refusal."""

    refused_if_malformed = True

    refusal: str

    def parts(self, given: Json, at: Reader) -> Parts:
        return at.parts(self.refusal, "refusal")


class Call(PartShape):
    """A tool's name and arguments."""

    refused_if_malformed = suspects_any_key = True
    text_field = "arguments"

    id: Id = ""
    call_id: Id = ""
    name: str
    arguments: Any = None

    def parts(self, given: Json, at: Reader) -> Sequence[ToolCall]:
        arguments = as_text(self.arguments, "arguments")
        call_id = self.call_id or self.id
        return (FoundCall(self.name, arguments, call_id, treatment_by_caller(given)),)


class _Wrapper(Shape):
    id: Id = ""


class Turn(TurnShape):
    """A role and its content, with OpenAI's tool calls and results."""

    role: str = ""
    content: Any = Field(None, description="A string, parts, one part, or a tool's JSON output.")
    refusal: str = ""
    audio: Any = None
    images: Any = None
    tool_call_id: Id = ""
    function_call: Json | None = None
    tool_calls: list[Any] | None = None

    @staticmethod
    def fits(item: Json) -> bool:
        return bool(item.get("role") and (item.get("content") or any(map(item.get, _WRITTEN))))

    def turns(self, given: Json, at: Reader) -> Turns:
        role, call_id = self.role, self.tool_call_id
        if not role and self.content and given.get("type") not in (None, "message"):
            problem = f"is missing, and the item's type is not one that we know; {CONVERT}"
            raise BadFieldsError([("role", problem)])
        if role == "system" and _has_expired(given, at):
            return (FoundTurn(role, at.omitted("expired")),)
        name, result = _string(given, "name"), None
        if call_id or role.strip().lower() in TOOL_ROLES:
            name = name or _string(given, "tool_name")
            is_envelope = not (call_id or name) and _lists_results(self.content)
            result = result_of(
                given, "content", at, call_id, name, lists_parts=True, is_envelope=is_envelope
            )
            if not result.content and given.get("error") and given["error"] is not True:
                add_error(result, given, "error", at)
                given = given | {"error": None}  # so that it is not warned of as unread
            elif _string(given, "error") not in ("", self.content):
                at.warn_omitted("error")
                given = given | {"error": None}
            parts = listed(result.content)
        else:
            parts = at.parts(self.content, "content")

        others = _not_among(parts, self._calls(at))
        warned = False
        if not given.keys() <= _USUAL_KEYS:
            others[:0] = self._rare_parts(at)
            if not (parts and at.omits_nothing):
                warned = warn_of_unwritten(given, at, _STRUCTURED if result else ())
            warn_of_prose(given, type(self), at)
            pass_failure_down(given, parts)
            # Warn about `text` unless it repeats the content. With no content it is refused below.
            if (parts or others) and given.get("text") and given["text"] not in parts:
                at.warn_omitted("text")
        if not (parts or others or warned):
            if result:  # to which any value may be the output
                refuse_lost_text(given, type(self), "content")
            refuse_empty_turn(given, type(self), "content", at)

        # A tool's turn with nothing to put in a marker is written as any other turn.
        holds_results = result and any(isinstance(part, ToolResult) for part in parts)
        results = self._results(result, given, at) if result else []
        if result and (call_id or ((name or result.failed) and not holds_results)):
            parts, name = [result], ""
        return (FoundTurn(role, parts + others, name, self._content_places(at), results),)

    def _content_places(self, at: Reader) -> list[Place]:
        return [at.place("content")]

    def _results(self, whole: FoundResult, given: Json, at: Reader) -> list[FoundResult]:
        """A tool's turn may be just the envelope of results. Any other is the tool's own output."""
        if whole.id or whole.name or not _lists_results(self.content):
            return [whole]
        approvals = [n for n, part in enumerate(self.content) if "approval" in part["type"]]
        whole.non_output_places = [at.place("content", index) for index in approvals]
        return [*(part for part in whole.content if isinstance(part, FoundResult)), whole]

    def _calls(self, at: Reader) -> list[Any]:
        calls = self.tool_calls
        return at.each("tool_calls", calls, lambda call: _read_call(call, at)) if calls else []

    def _rare_parts(self, at: Reader) -> list[Part]:
        parts: list[Part] = [self.refusal] if self.refusal else []
        if self.audio:
            parts += at.omitted("audio", "audio")
        if isinstance(self.images, list):
            parts += at.each("images", self.images, lambda _: at.omitted("image"))
        # Go writes an absent call as one with empty fields.
        if self.function_call and any(self.function_call.values()):
            parts += at.within("function_call", at.read, Call, self.function_call)
        return parts


def _lists_results(content: object) -> bool:
    return type(content) is list and all(
        type(part) is dict and _IN_AN_ENVELOPE.fullmatch(str(part.get("type"))) for part in content
    )


def _string(turn: Json, key: str) -> str:
    return value if type(value := turn.get(key)) is str else ""


def _has_expired(turn: Json, at: Reader) -> bool:
    return turn.get("clear_at") == "next_user_message" and at.any_later_item(_is_from_the_user)


def _is_from_the_user(_previous: Json, item: Json) -> bool:
    return item.get("role") == "user"


def warn_of_unwritten(turn: Json, at: Reader, written: tuple[str, ...]) -> bool:
    """Warn of each key that is known to hold text which we leave out. Return whether any did."""
    places = [[key] for key in turn if key in _UNWRITTEN and key not in written and turn[key]]
    if isinstance(extras := turn.get("additional_kwargs"), dict):
        # LangChain keeps the provider's own copy of the calls there, beside those it parsed.
        parsed = turn.get("tool_calls") or turn.get("invalid_tool_calls")
        keys = _EXTRA_TEXTS if parsed else _EXTRA_TEXTS + _EXTRA_CALLS
        places += [["additional_kwargs", key] for key in keys if extras.get(key)]
    for place in places:
        at.warn_omitted(*place)
    return bool(places)


def _read_call(given: Any, at: Reader) -> Parts:
    """An item of `tool_calls`. It holds the call under `function` or `custom`, or is the call."""
    calls: list[Any] = []
    for key in ("function", "custom") if type(given) is dict else ():
        if inner := given.get(key):
            calls += at.within(key, at.read, Call, inner)
    if not calls:
        return at.read(Call, given)
    if type(call_id := given.get("id")) is not str:
        call_id = validated(_Wrapper, given).id
    for call in calls:
        call.id = call_id or call.id
    if not calls[0].arguments:
        refuse_lost_text(given, _Wrapper, "arguments", usual_keys_only=True)
    return calls


def _not_among(parts: Parts, calls: list[Any]) -> list[Part]:
    """LangChain lists a call twice. A streamed part may lack its arguments, so take the list's."""
    if not (calls and parts):
        return calls
    among_parts = {(p.id, p.name): p for p in parts if isinstance(p, ToolCall) and p.id}
    others = []
    for call in calls:
        key = (call.id, call.name) if (call.id, call.name) in among_parts else (call.id, "")
        if twin := among_parts.pop(key, None):
            twin.arguments = call.arguments or twin.arguments
        else:
            others.append(call)
    return others
