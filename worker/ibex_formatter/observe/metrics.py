"""Prometheus metrics. Every label value is one of ours, never a caller's."""

from functools import partial
from importlib.metadata import version
from typing import Literal, get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, ProcessCollector
from prometheus_client.core import CounterMetricFamily
from prometheus_client.registry import Collector

from ..formatting.types import WarningCode
from ..wire.errors import ErrorCode
from .histogram import Histogram
from .logs import sink

DeadLetterReason = Literal[
    "internal_error", "reply_to_refused", "reply_unroutable", "reply_rejected", "reply_unconfirmed"
]

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)
_WAIT_SECONDS = (0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)
_BYTES = tuple(4**power for power in range(5, 13))


class _DroppedLogLines(Collector):
    def collect(self) -> list[CounterMetricFamily]:
        name, meaning = "ibex_formatter_log_lines_dropped", "Log lines that could not be written."
        return [CounterMetricFamily(name, meaning, sink().dropped)]


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        counter = partial(Counter, namespace="ibex_formatter", registry=self.registry)
        histogram = partial(Histogram, registry=self.registry)
        gauge = partial(Gauge, namespace="ibex_formatter", registry=self.registry)

        requests = counter("requests", "Requests settled.", ["outcome", "code"])
        self.formatted = requests.labels("ok", "")
        # Every series starts at zero, so that an alert sees its first increase.
        self.refused = {code: requests.labels("error", code) for code in get_args(ErrorCode)}
        self.unanswered = requests.labels("dead_lettered", "")
        warnings = counter("warnings", "Warnings in replies.", ["code"])
        self.warnings: dict[str, Counter] = {
            code: warnings.labels(code) for code in get_args(WarningCode)
        }
        dead = counter("dead_letters", "Requests that this worker dead-lettered.", ["reason"])
        self.dead_letters = {reason: dead.labels(reason) for reason in get_args(DeadLetterReason)}
        self.redeliveries = counter("redeliveries", "Requests delivered more than once.")
        self.reconnects = counter("reconnects", "Attempts to get back to the broker.")

        self.duration = histogram(
            "request_duration_seconds", "Delivery to confirm.", buckets=_SECONDS
        )
        self.wait = histogram(
            "request_wait_seconds",
            "Sending to delivery, where the caller says.",
            buckets=_WAIT_SECONDS,
        )
        self.request_size = histogram("request_size_bytes", "Request bodies.", buckets=_BYTES)
        self.reply_size = histogram("reply_size_bytes", "Reply bodies.", buckets=_BYTES)

        self.in_flight = gauge("in_flight", "Requests delivered and not yet settled.")
        self.ready = gauge("ready", "1 while consuming and able to publish.")
        self.node_left = gauge(
            "node_left_timestamp_seconds", "When it last left a node that did not serve.", ["node"]
        )
        build = gauge("build_info", "Always 1.", ["version"])
        build.labels(version("ibex-context-formatter")).set(1)
        self.registry.register(_DroppedLogLines())
