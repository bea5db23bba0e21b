from prometheus_client import CollectorRegistry, Histogram, generate_latest

from worker.observe.metrics import Metrics


def test_a_histogram_reads_as_the_librarys_own_would():
    def lines(registry):
        served = generate_latest(registry).decode().splitlines()
        own = [line for line in served if "request_size_bytes" in line]
        return [line.split()[0] if "_created " in line else line for line in own]

    metrics, registry = Metrics(), CollectorRegistry()
    bounds = [4**power for power in range(5, 13)]
    name = "ibex_formatter_request_size_bytes"
    reference = Histogram(name, "Request bodies.", buckets=bounds, registry=registry)
    for size in (0, 1024, 1025, 4096, 2**24, 2**30):
        metrics.request_size.observe(size)
        reference.observe(size)
    assert lines(metrics.registry) == lines(registry)
