"""One request body in, one reply body out. Whatever the bytes, `handle` returns an outcome."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import starmap
from typing import Any, Self

from . import limits
from .config import FormatSettings
from .formatting.assembly import Assembly, Rules, assemble
from .formatting.forgery import Forgeries
from .formatting.screening import OutOfRoomError, capped
from .formatting.types import FormatWarning, InvalidRequestError, Problem
from .messages.view import view_of
from .reading.known_fields import fields_at_fault
from .reading.request import Request, RequestReader
from .reading.shape import keys_of
from .wire import reply
from .wire.decoding import TooManyValuesError, decode
from .wire.errors import ErrorCode, RefusalError, too_large
from .wire.json_values import to_utf8


@dataclass(slots=True, repr=False)
class Outcome:
    """A reply body, and what the worker needs to know of it without parsing it."""

    body: bytes
    nonce: str = ""  # of a refused request too, where it could be read, so that logs can avoid it
    memories_included: int = 0
    warnings: Sequence[FormatWarning] = ()
    error: ErrorCode | None = None
    bug: Exception | None = None
    was_read: bool = True  # false if the body may hide a nonce where we cannot search for it
    fields_at_fault: Sequence[str] = ()


@dataclass(slots=True, frozen=True)
class Handler:
    rules: Rules
    max_request_bytes: int = limits.MAX_REQUEST_BYTES
    max_reply_bytes: int = limits.MAX_REPLY_BYTES

    @classmethod
    def from_settings(cls, settings: FormatSettings) -> Self:
        rules = Rules(
            settings.nonce_bytes,
            settings.notice if "notice" in settings.model_fields_set else None,
            settings.harden,
            settings.wrap_tool_results,
            settings.compact,
            Forgeries(settings.control_tokens),
        )
        return cls(rules, settings.max_request_bytes, settings.max_reply_bytes)

    def handle_if_quick(self, body: bytes, content_encoding: str | None = None) -> Outcome | None:
        """As `handle`, unless the request could hold up an event loop."""
        if len(body) > limits.MAX_INLINE_BYTES:
            return None
        try:
            return self.handle(body, content_encoding, limits.MAX_INLINE_VALUES)
        except TooManyValuesError:
            return None

    def handle(
        self, body: bytes, content_encoding: str | None = None, max_values: float = math.inf
    ) -> Outcome:
        document: dict[str, Any] = {}
        metadata = bug = None
        at_fault: Sequence[str] = ()
        try:
            if len(body) > self.max_request_bytes:
                raise too_large("the request", len(body), self.max_request_bytes)
            document = decode(body, content_encoding, max_values)
            warnings: list[FormatWarning] = []
            metadata = _metadata_json(document, warnings)
            reader = RequestReader(document, self.rules.compact)
            context, view = self._format(reader)
            warnings += reader.warnings()
            if warnings or context.warnings:
                pairs = [(found.code, found.path) for found in (*warnings, *context.warnings)]
                warnings = list(starmap(FormatWarning, capped(pairs)))
            answer = reply.write_context(context, warnings, metadata, view)
            if len(answer) > self.max_reply_bytes:
                raise too_large("the reply", len(answer), self.max_reply_bytes)
            return Outcome(answer, context.nonce, context.memories_included, warnings)
        except RefusalError as error:
            code, at_fault = error.code, fields_at_fault(error.details)
            answer = reply.write_refusal(error, metadata, self.max_reply_bytes)
        except TooManyValuesError:
            raise
        except Exception as error:
            code, bug = "internal_error", error
            refusal = RefusalError(code, "the formatter failed; the request is not at fault")
            answer = reply.write_refusal(refusal, metadata, self.max_reply_bytes)
        nonce = document.get("nonce")
        nonce = nonce if isinstance(nonce, str) else ""
        was_read = bool(document) and document.keys() <= keys_of(Request).keys()
        was_read = was_read and not document.get("state")  # in which no search finds the nonce
        return Outcome(
            answer, nonce, error=code, bug=bug, was_read=was_read, fields_at_fault=at_fault
        )

    def _format(self, reader: RequestReader) -> tuple[Assembly, bytes | None]:
        request, room = reader.read(), self.max_reply_bytes
        try:
            if reader.options.view:
                return view_of(request, self.rules, reader, room)
            return assemble(request, self.rules, reader.path_as_sent, room), None
        except InvalidRequestError as error:
            raise RefusalError.of("invalid_request", error.problems) from None
        except OutOfRoomError:
            raise too_large("the reply", None, self.max_reply_bytes) from None


def _metadata_json(document: dict[str, Any], warnings: list[FormatWarning]) -> bytes | None:
    """Encode the metadata before anything can fail, since error replies carry it too."""
    if not isinstance(metadata := document.get("metadata"), dict):
        return None
    try:
        written, was_broken = to_utf8(metadata)
    except ValueError:
        problem = Problem("metadata", "must hold no NaN or infinity")
        raise RefusalError.of("invalid_request", [problem]) from None
    if was_broken:
        warnings.append(FormatWarning("broken_unicode", "metadata"))
    return written
