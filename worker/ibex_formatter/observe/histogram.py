"""A histogram for one thread. prometheus_client's takes two locks for each value."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate

from prometheus_client import CollectorRegistry
from prometheus_client.core import HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import INF, floatToGoString


class Histogram(Collector):
    def __init__(
        self, name: str, meaning: str, buckets: Sequence[float], registry: CollectorRegistry
    ) -> None:
        self._name = f"ibex_formatter_{name}"
        self._meaning = meaning
        self._bounds = [*map(float, buckets), INF]
        self._counts = [0] * len(self._bounds)
        self._sum = 0.0
        registry.register(self)

    def observe(self, value: float) -> None:
        self._counts[bisect_left(self._bounds, value)] += 1
        self._sum += value

    def collect(self) -> list[HistogramMetricFamily]:
        labels = map(floatToGoString, self._bounds)
        buckets = list(zip(labels, accumulate(self._counts), strict=True))
        return [HistogramMetricFamily(self._name, self._meaning, buckets, self._sum)]
