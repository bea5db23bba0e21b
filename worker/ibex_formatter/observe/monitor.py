"""Where the worker reports its readiness, and how each request ended."""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..handler import Outcome
from ..wire.correlation import request_id_of
from .logs import log
from .metrics import DeadLetterReason, Metrics
from .redaction import describe_bug, hashed, printable, raw
from .tracing import Tracer, trace_id


@dataclass(slots=True, repr=False)
class Arrival:
    """A request as it came. All its text is the caller's, and may be secret."""

    body: bytes
    correlation_id: str | None
    reply_to: str | None
    trace_context: Mapping[str, str]
    redelivered: bool
    at: float
    seconds_waited: float | None
    app_id: str | None
    user_id: str | None
    routing_key: str | None
    span: Any = None


def loggable_id(value: str | None, body: bytes, outcome: Outcome) -> str | None:
    """An id as it may be logged. Callers reuse nonces as ids, so one that may hold it is hashed.

    A refused request's nonce may be under any key, or in a body that we could not search.
    """
    if not value:
        return value
    holds_nonce = outcome.nonce and outcome.nonce in value
    may_be_secret = outcome.error and (not outcome.was_read or raw(request_id_of(value)) in body)
    return hashed(value) if holds_nonce or may_be_secret else printable(value)


class Monitor:
    def __init__(self, tracer: Tracer | None = None) -> None:
        self.metrics = Metrics()
        self.not_ready_reason: str | None = "starting"
        self.metrics.ready.set_function(lambda: self.not_ready_reason is None)
        self.being_formatted = 0  # large requests on the thread, or waiting for it
        self.left_node_at = -math.inf
        self.tracer = tracer
        self._log = log.bind()

    def left_node(self, address: str) -> None:
        self.left_node_at = time.monotonic()
        self.metrics.node_left.labels(address).set_to_current_time()

    def settled(self, request: Arrival, outcome: Outcome, dead: DeadLetterReason | None) -> None:
        """Count, log and trace a request."""
        seconds = time.perf_counter() - request.at
        self._count(request, outcome, dead, seconds)

        fields: dict[str, Any] = {
            "correlation_id": loggable_id(request.correlation_id, request.body, outcome),
            "request_bytes": len(request.body),
            "duration_ms": round(seconds * 1000, 3),
        }
        if request.trace_context and (trace := trace_id(request.trace_context)):
            fields["trace_id"] = loggable_id(trace, request.body, outcome)
        if request.app_id:
            fields["app_id"] = loggable_id(request.app_id, request.body, outcome)
        if request.user_id:
            fields["user_id"] = loggable_id(request.user_id, request.body, outcome)
        if request.redelivered:
            fields["redelivered"] = True

        if outcome.bug or not dead:
            self._log_reply(outcome, fields)
        if dead:
            reply_to = loggable_id(request.reply_to, request.body, outcome)
            self._log.warning("request.dead_lettered", reason=dead, reply_to=reply_to, **fields)
        if self.tracer:
            routing_key = loggable_id(request.routing_key, request.body, outcome)
            attributes = {
                "messaging.message.conversation_id": fields["correlation_id"] or "",
                "messaging.message.body.size": len(request.body),
                "messaging.rabbitmq.destination.routing_key": routing_key or "",
                "ibex.memories_included": outcome.memories_included,
            }
            self.tracer.end(request.span, attributes, dead or outcome.error)

    def _log_reply(self, outcome: Outcome, fields: dict[str, Any]) -> None:
        if outcome.bug:
            self._log.error("request.failed", **fields, **describe_bug(outcome.bug))
        elif outcome.error:
            self._log.warning(
                "request.refused", code=outcome.error, fields=outcome.fields_at_fault, **fields
            )
        else:
            self._log.info(
                "request.formatted",
                **fields,
                reply_bytes=len(outcome.body),
                nonce_length=len(outcome.nonce),
                memories_included=outcome.memories_included,
                warnings=len(outcome.warnings),
            )

    def _count(
        self, request: Arrival, outcome: Outcome, dead: DeadLetterReason | None, seconds: float
    ) -> None:
        metrics = self.metrics
        metrics.duration.observe(seconds)
        if request.seconds_waited is not None:
            metrics.wait.observe(request.seconds_waited)
        metrics.request_size.observe(len(request.body))
        if request.redelivered:
            metrics.redeliveries.inc()
        if dead:
            metrics.dead_letters[dead].inc()
        if dead and not (dead == "internal_error" and outcome.bug):  # a bug gets a reply too
            metrics.unanswered.inc()
            return
        (metrics.refused[outcome.error] if outcome.error else metrics.formatted).inc()
        metrics.reply_size.observe(len(outcome.body))
        for warning in outcome.warnings:
            metrics.warnings[warning.code].inc()
