"""The reply as it is on the wire: models for those who read it, and its two writers.

The writers go straight to JSON, since nothing they write needs validating.
"""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, get_args

import orjson
from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, TypeAdapter

from ..formatting.assembly import Assembly
from ..formatting.markup import SECTION_SEPARATOR
from ..formatting.types import (
    FormatWarning,
    Manifest,
    Problem,
    SectionName,
    SectionSpan,
    Span,
)
from .errors import ErrorCode, RefusalError

_SEPARATOR_IN_JSON = orjson.dumps(SECTION_SEPARATOR)[1:-1]


class _ReplyModel(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)


class ViewFields(_ReplyModel):
    """What to send to a model on one call. Store `state`, and nothing else of it."""

    system: str = Field(repr=False)
    notice: str = Field(repr=False)
    messages: list[Any] = Field(repr=False)
    state: str = Field(repr=False)


class FormatReply(_ReplyModel):
    """An assembled context."""

    status: Literal["ok"]
    assembled_context: str = Field(repr=False)
    nonce: str = Field(repr=False)
    memories_included: int
    warnings: tuple[FormatWarning, ...]
    metadata: dict[str, Any] = Field(repr=False)
    manifest: Manifest | None = None
    view: ViewFields | None = None
    _correlation_id: str | None = PrivateAttr(None)

    @property
    def correlation_id(self) -> str | None:
        """The id under which the worker logged this request."""
        return self._correlation_id

    def section(self, name: SectionName) -> str:
        """That section's text, or "" if the context has none. It needs `options.manifest`."""
        if name not in get_args(SectionName):
            raise ValueError(f"a section is one of {', '.join(get_args(SectionName))}")
        spans = [span for span in self._manifest().sections if span.name == name]
        return self._text(spans[0]) if spans else ""

    @property
    def notice(self) -> str:
        """The sentence that announces memories, or "". It needs `options.manifest`."""
        span = self._manifest().notice
        return self._text(span) if span else ""

    def _manifest(self) -> Manifest:
        if self.manifest is None:
            raise ValueError('the reply has no manifest; send "options": {"manifest": true}')
        return self.manifest

    def _text(self, span: Span | SectionSpan) -> str:
        return self.assembled_context.encode()[span.start : span.end].decode()


class Error(_ReplyModel):
    """What to change, without the content that was sent."""

    code: ErrorCode | str
    message: str
    details: tuple[Problem, ...]


class ErrorReply(_ReplyModel):
    """A refusal."""

    status: Literal["error"]
    error: Error
    metadata: dict[str, Any] = Field(default_factory=dict, repr=False)


REPLY: TypeAdapter[FormatReply | ErrorReply] = TypeAdapter(
    Annotated[FormatReply | ErrorReply, Field(discriminator="status")],
    config=ConfigDict(hide_input_in_errors=True, title="Reply"),
)


def write_context(
    context: Assembly,
    warnings: Sequence[FormatWarning],
    metadata_json: bytes | None,
    view_json: bytes | None,
) -> bytes:
    reply: dict[str, object] = {
        "nonce": context.nonce,
        "memories_included": context.memories_included,
        "warnings": [
            {"code": warning.code, "path": warning.path} if warning.path else {"code": warning.code}
            for warning in warnings
        ],
        "metadata": orjson.Fragment(metadata_json or "{}"),
    }
    if view_json:
        reply["view"] = orjson.Fragment(view_json)
    if manifest := context.manifest:
        notice = {"notice": manifest.notice} if manifest.notice else {}
        reply["manifest"] = {"sections": manifest.sections, "memories": manifest.memories, **notice}
    # One character past ASCII makes a whole string slow to encode, so each section is its own.
    pieces: list[bytes | memoryview] = [b'{"status":"ok","assembled_context":"']
    for section in context.sections.values():
        pieces += (memoryview(orjson.dumps(section))[1:-1], _SEPARATOR_IN_JSON)
    if context.sections:
        pieces.pop()
    return b"".join([*pieces, b'",', memoryview(orjson.dumps(reply))[1:]])


def write_refusal(refusal: RefusalError, metadata_json: bytes | None, max_bytes: int) -> bytes:
    """Write an error reply, giving up metadata and then details if it would not fit."""
    error = {"code": refusal.code, "message": refusal.message, "details": refusal.details}
    reply: dict[str, object] = {"status": "error", "error": error}
    if metadata_json is not None:
        body = orjson.dumps(reply | {"metadata": orjson.Fragment(metadata_json)})
        if len(body) <= max_bytes:
            return body
    body = orjson.dumps(reply)
    if len(body) <= max_bytes:
        return body
    return orjson.dumps(reply | {"error": error | {"details": ()}})
