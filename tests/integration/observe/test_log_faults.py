"""Standard error cannot be written."""

import pytest

from harness.host import eventually
from tests.support.faults import patched, with_stderr
from tests.support.stage import get

SMALL_BACKLOG = patched(
    "from ibex_formatter.observe import log_sink; log_sink._MAX_WAITING_LINES = 100"
)


def dropped(worker):
    metrics = get(worker, "/metrics")[1]
    return float(metrics.split("\nibex_formatter_log_lines_dropped_total ")[1].split()[0])


def test_with_nobody_reading_work_goes_on_and_dropped_lines_are_counted(stage):
    worker = stage.worker(command=SMALL_BACKLOG, shutdown_timeout=2)
    worker.is_read.clear()
    stage.send_numbered(1000)
    stage.assert_numbered_answered(1000)
    assert dropped(worker) > 0
    stage.assert_all_settled(worker)


def test_no_line_is_lost_at_an_orderly_exit(stage):
    worker = stage.worker(shutdown_timeout=60)
    worker.is_read.clear()
    stage.send_numbered(1000)
    stage.assert_numbered_answered(1000)
    worker.process.terminate()
    declare = stage.channel.queue_declare
    eventually(lambda: not declare(stage.queue, passive=True).method.consumer_count, "the stop")
    worker.is_read.set()
    assert worker.wait() == 0
    assert (len(worker.events("request.formatted")), len(worker.events("worker.stopped"))) == (
        1000,
        1,
    )


@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full", "2> >(true)"])
def test_a_closed_or_full_log_stops_nothing(stage, redirection):
    stage.declare_topology()
    stage.send_numbered(100)
    worker = stage.worker(command=with_stderr(redirection), ready=False)
    stage.assert_numbered_answered(100)
    assert redirection == "2>&-" or dropped(worker) > 0
    stage.assert_all_settled(worker)
    assert stage.depth(stage.dead) == 0
