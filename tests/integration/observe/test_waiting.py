"""The histogram of the time that requests waited."""

import time

from ibex_formatter.client import BlockingFormatterClient
from tests.integration.observe.test_observability import samples
from tests.support.stage import request


def sent(seconds_ago):
    return {"timestamp_in_ms": int((time.time() - seconds_ago) * 1000)}


def test_the_wait_is_counted_where_the_caller_says_when_it_sent(stage):
    worker = stage.worker()
    with BlockingFormatterClient(stage.broker.url, queue=stage.queue, timeout=60) as client:
        client.format(request())
    stage.send(request(), headers=sent(100))
    stage.send(request(), headers=sent(-3600))  # a clock that is ahead counts as no wait
    stage.send(request())
    for unusable in ("soon", int(time.time()), time.time_ns(), [1], None):
        stage.send(request(), headers={"timestamp_in_ms": unusable})
    worker.wait_for("request.formatted", 9)

    counted = samples(worker)
    assert counted["request_wait_seconds_count",] == 3
    assert counted["request_wait_seconds_bucket", "60.0"] == 2
    assert 100 <= counted["request_wait_seconds_sum",] < 200


def test_the_time_that_a_replayed_request_was_dead_is_no_wait(stage):
    stage.declare_topology()
    stage.send(request(), headers=sent(3600), expiration="0")
    stage.wait_for_depth(stage.dead, 1)
    worker = stage.worker()
    assert stage.command("dlq", "replay", "--expired").returncode == 0
    worker.wait_for("request.formatted")
    assert samples(worker)["request_wait_seconds_count",] == 0
