"""The reply as it is on the wire: models for those who read it, and its two writers.

The writers go straight to JSON, since nothing they write needs validating.
"""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import orjson
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from ..formatting.types import FormattedContext, FormatWarning, Manifest, Problem
from .errors import ErrorCode, RefusalError


class _ReplyModel(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)


class FormatReply(_ReplyModel):
    """An assembled context."""

    status: Literal["ok"]
    assembled_context: str = Field(repr=False)
    nonce: str = Field(repr=False)
    memories_included: int
    warnings: tuple[FormatWarning, ...]
    metadata: dict[str, Any] = Field(repr=False)
    manifest: Manifest | None = None


class Error(_ReplyModel):
    """What to change, without the content that was sent."""

    code: ErrorCode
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
    context: FormattedContext, warnings: Sequence[FormatWarning], metadata_json: str | None
) -> bytes:
    reply = {
        "status": "ok",
        "assembled_context": context.assembled_context,
        "nonce": context.nonce,
        "memories_included": context.memories_included,
        "warnings": [
            {"code": warning.code, "path": warning.path} if warning.path else {"code": warning.code}
            for warning in warnings
        ],
        "metadata": orjson.Fragment(metadata_json or "{}"),
    }
    if context.manifest is not None:
        reply["manifest"] = context.manifest
    # orjson's result keeps the tenfold space that it reserved. A copy frees that for the next.
    return bytes(memoryview(orjson.dumps(reply)))


def write_refusal(refusal: RefusalError, metadata_json: str | None, max_bytes: int) -> bytes:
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
