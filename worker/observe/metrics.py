"""Prometheus metrics. Every label value is one of ours, never a caller's."""

from collections.abc import Callable
from importlib.metadata import version
from typing import Literal, get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily
from prometheus_client.registry import Collector

from ..formatting.types import WarningCode
from ..wire.errors import ErrorCode

DeadLetterReason = Literal[
    "internal_error", "reply_to_refused", "reply_unroutable", "reply_rejected", "reply_unconfirmed"
]

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)
_WAIT_SECONDS = (0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)
_BYTES = tuple(4**power for power in range(5, 13))


class _DroppedLogLines(Collector):
    def __init__(self, count: Callable[[], int]) -> None:
        self._count = count

    def collect(self) -> list[CounterMetricFamily]:
        name, meaning = "ibex_formatter_log_lines_dropped", "Log lines that could not be written."
        return [CounterMetricFamily(name, meaning, self._count())]


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)

        requests = self._counter("requests", "Requests settled.", "outcome", "code")
        self.formatted = requests.labels("ok", "")
        # Every series starts at zero, so that an alert sees its first increase.
        self.refused = {code: requests.labels("error", code) for code in get_args(ErrorCode)}
        self.unanswered = requests.labels("dead_lettered", "")
        warnings = self._counter("warnings", "Warnings in replies.", "code")
        self.warnings: dict[str, Counter] = {
            code: warnings.labels(code) for code in get_args(WarningCode)
        }
        dead = self._counter("dead_letters", "Requests that this worker dead-lettered.", "reason")
        self.dead_letters = {reason: dead.labels(reason) for reason in get_args(DeadLetterReason)}
        self.redeliveries = self._counter("redeliveries", "Requests delivered more than once.")
        self.reconnects = self._counter("reconnects", "Attempts to get back to the broker.")

        self.duration = self._histogram(
            "request_duration_seconds", "Delivery to confirm.", _SECONDS
        )
        self.wait = self._histogram(
            "request_wait_seconds", "Sending to delivery, where the caller says.", _WAIT_SECONDS
        )
        self.request_size = self._histogram("request_size_bytes", "Request bodies.", _BYTES)
        self.reply_size = self._histogram("reply_size_bytes", "Reply bodies.", _BYTES)

        self.in_flight = self._gauge("in_flight", "Requests delivered and not yet settled.")
        self.ready = self._gauge("ready", "1 while consuming and able to publish.")
        self.node_left = self._gauge(
            "node_left_timestamp_seconds", "When it last left a node that did not serve.", "node"
        )
        self._gauge("build_info", "Always 1.", "version").labels(
            version("ibex-context-formatter")
        ).set(1)

    def count_dropped_log_lines(self, count: Callable[[], int]) -> None:
        self.registry.register(_DroppedLogLines(count))

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"ibex_formatter_{name}", meaning, labels, registry=self.registry)

    def _histogram(self, name: str, meaning: str, buckets: tuple[float, ...]) -> Histogram:
        return Histogram(f"ibex_formatter_{name}", meaning, buckets=buckets, registry=self.registry)

    def _gauge(self, name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(f"ibex_formatter_{name}", meaning, labels, registry=self.registry)
