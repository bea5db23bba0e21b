"""W3C trace context, and one OpenTelemetry span a request where the `otel` extra is set up."""

import os
import re
from collections.abc import Mapping
from functools import cache
from typing import Any, Final

_TRACEPARENT = re.compile(r"[0-9a-f]{2}-([0-9a-f]{32})-[0-9a-f]{16}-[0-9a-f]{2}")
_TRACE_HEADERS: Final = ("traceparent", "tracestate", "baggage")
# What W3C allows for baggage. Three such headers still fit a frame.
MAX_HEADER_LENGTH: Final = 8192


class TracingError(Exception):
    pass


def trace_context(headers: Mapping[str, object]) -> dict[str, str]:
    context = {}
    for name in _TRACE_HEADERS:
        value = headers.get(name)
        if isinstance(value, bytearray):  # as .NET and Go clients often write header text
            value = value.decode(errors="replace")
        if isinstance(value, str) and len(value) <= MAX_HEADER_LENGTH:
            context[name] = value
    return context


def trace_id(context: Mapping[str, str]) -> str | None:
    found = _TRACEPARENT.match(context.get("traceparent", ""))
    return found[1] if found else None


def current_trace_context() -> dict[str, str]:
    """The active span's context, in a program that uses OpenTelemetry."""
    context: dict[str, str] = {}
    for propagator in _propagators():
        propagator.inject(context)
    return context


@cache
def _propagators() -> tuple[Any, ...]:
    try:
        from opentelemetry.baggage.propagation import W3CBaggagePropagator
        from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
    except ImportError:
        return ()
    return TraceContextTextMapPropagator(), W3CBaggagePropagator()


def _variable(name: str) -> str:
    prefix = "OTEL_EXPORTER_OTLP_"
    return os.environ.get(f"{prefix}TRACES_{name}") or os.environ.get(prefix + name, "")


class Tracer:
    def __init__(self, queue: str) -> None:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import OTELResourceDetector, Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
        from opentelemetry.trace import SpanKind, StatusCode, set_span_in_context
        from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

        default = Resource.create({"service.name": "ibex-context-formatter"})
        resource = default.merge(OTELResourceDetector().detect())
        self._provider = TracerProvider(resource=resource, shutdown_on_exit=False)
        self._provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        self._tracer = self._provider.get_tracer("ibex-context-formatter")
        self._propagator, self._context_of = TraceContextTextMapPropagator(), set_span_in_context
        self._kind, self._failed = SpanKind.CONSUMER, StatusCode.ERROR
        self._name = f"process {queue}"
        self._attributes = {
            "messaging.system": "rabbitmq",
            "messaging.operation.name": "process",
            "messaging.operation.type": "process",
            "messaging.destination.name": queue,
        }

    @classmethod
    def from_environment(cls, queue: str) -> "Tracer | None":
        exporter = os.environ.get("OTEL_TRACES_EXPORTER", "")
        disabled = exporter == "none" or os.environ.get("OTEL_SDK_DISABLED", "").lower() == "true"
        if disabled or not (exporter or _variable("ENDPOINT")):
            return None
        if exporter not in ("", "otlp"):
            raise TracingError("OTEL_TRACES_EXPORTER: must be otlp or none")
        if _variable("PROTOCOL") not in ("", "http/protobuf"):
            raise TracingError("OTEL_EXPORTER_OTLP_PROTOCOL: must be http/protobuf")
        try:
            return cls(queue)
        except ImportError:
            raise TracingError("OTEL_* asks for traces, which need the otel extra") from None
        except Exception:  # its message could quote a header that holds a key
            raise TracingError("the OpenTelemetry SDK refused an OTEL_* value") from None

    def start(self, parent: Mapping[str, str]) -> tuple[Any, dict[str, str]]:
        """Return a new span, and `parent` with that span in the caller's place."""
        extracted = self._propagator.extract(parent)
        span = self._tracer.start_span(self._name, extracted, self._kind, self._attributes)
        own: dict[str, str] = {}
        self._propagator.inject(own, self._context_of(span))
        return span, {**parent, **own}

    def end(self, span: Any, attributes: Mapping[str, str | int], error: str | None) -> None:
        span.set_attributes(attributes)
        if error:
            span.set_attribute("error.type", error)
            span.set_status(self._failed)
        span.end()

    def flush(self) -> None:
        self._provider.shutdown()
