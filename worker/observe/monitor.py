"""The one place that the broker code reports to: readiness, and the end of each request."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from worker.observe.logs import log
from worker.observe.metrics import DeadLetterReason, Metrics
from worker.observe.redaction import RefusedBody, describe_bug, loggable_id
from worker.observe.tracing import Tracer, trace_id
from worker.wire.handler import Outcome


@dataclass(slots=True, repr=False)
class Arrival:
    """A request as it came. Everything in it but the time is the caller's, and may be secret."""

    body: bytes
    correlation_id: str | None
    reply_to: str | None
    trace_context: Mapping[str, str]
    redelivered: bool
    at: float


class Monitor:
    def __init__(self, tracer: Tracer | None = None) -> None:
        self.metrics = Metrics()
        self.not_ready_reason: str | None = "starting"
        self.metrics.ready.set_function(lambda: self.not_ready_reason is None)
        self._tracer = tracer
        self._log = log.bind()

    def settled(
        self, request: Arrival, outcome: Outcome | None, dead: DeadLetterReason | None
    ) -> None:
        """Count, log and trace a request. `outcome` is None if it was never formatted."""
        seconds = time.perf_counter() - request.at
        self._count(request, outcome, dead, seconds)

        nonce = outcome.nonce if outcome else ""
        refused_body = None if outcome and not outcome.error else RefusedBody(request.body)
        fields: dict[str, Any] = {
            "correlation_id": request.correlation_id
            and loggable_id(request.correlation_id, nonce, refused_body),
            "request_bytes": len(request.body),
            "duration_ms": round(seconds * 1000, 3),
        }
        if request.trace_context and (trace := trace_id(request.trace_context)):
            fields["trace_id"] = loggable_id(trace, nonce, refused_body)
        if request.redelivered:
            fields["redelivered"] = True

        if outcome and (outcome.bug or not dead):
            self._log_reply(outcome, fields)
        if dead:
            reply_to = request.reply_to and loggable_id(request.reply_to, nonce, refused_body)
            self._log.warning("request.dead_lettered", reason=dead, reply_to=reply_to, **fields)
        if self._tracer:
            attributes = {
                "messaging.message.conversation_id": fields["correlation_id"] or "",
                "messaging.message.body.size": len(request.body),
                "ibex.memories_included": outcome.memories_included if outcome else 0,
            }
            error = dead or (outcome.error if outcome else None)
            self._tracer.record(request.trace_context, seconds, attributes, error)

    def _log_reply(self, outcome: Outcome, fields: dict[str, Any]) -> None:
        if outcome.bug:
            self._log.error("request.failed", **fields, **describe_bug(outcome.bug))
        elif outcome.error:
            self._log.warning("request.refused", code=outcome.error, **fields)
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
        self,
        request: Arrival,
        outcome: Outcome | None,
        dead: DeadLetterReason | None,
        seconds: float,
    ) -> None:
        metrics = self.metrics
        metrics.duration.observe(seconds)
        metrics.request_size.observe(len(request.body))
        if request.redelivered:
            metrics.redeliveries.inc()
        if dead:
            metrics.dead_letters[dead].inc()
        if outcome is None or dead not in (None, "internal_error"):
            metrics.unanswered.inc()
            return
        (metrics.refused[outcome.error] if outcome.error else metrics.formatted).inc()
        metrics.reply_size.observe(len(outcome.body))
        for warning in outcome.warnings:
            metrics.warnings[warning.code].inc()
