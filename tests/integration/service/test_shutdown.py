"""Resource alarms and signals."""

import signal
from contextlib import ExitStack

from harness.host import eventually
from tests.support.faults import PAUSES_MIDWAY
from tests.support.stage import frozen, get


def test_an_alarm_makes_it_not_ready_until_it_clears(stage):
    worker = stage.worker()
    with ExitStack() as during:
        with frozen(worker):
            stage.send_numbered(10)
            during.enter_context(stage.alarm())
        worker.wait_for("broker.blocked")
        status, reason = get(worker, "/readyz")
        assert status == 503
        assert "alarm" in reason
        assert get(worker, "/healthz")[0] == 200
    worker.wait_for("broker.unblocked")
    assert get(worker, "/readyz")[0] == 200
    assert len(stage.assert_numbered_answered(10)) == 10


def test_an_idle_worker_notices_an_alarm_too(stage):
    worker = stage.worker()
    with stage.alarm():
        worker.wait_for("broker.blocked")
        assert get(worker, "/readyz")[0] == 503
        assert worker.stop() == 0


def test_a_worker_started_during_an_alarm_takes_no_request(stage):
    stage.declare_topology()
    stage.send_numbered(3)
    with stage.alarm():
        worker = stage.worker(ready=False)
        worker.wait_for("broker.blocked")
        assert stage.depth(stage.queue) == 3
    stage.assert_numbered_answered(3)


def test_sigterm_during_an_alarm_exits_in_time_and_gives_requests_back(stage):
    worker = stage.worker(shutdown_timeout=1)
    with ExitStack() as during:
        with frozen(worker):
            stage.send_numbered(10)
            during.enter_context(stage.alarm())
        worker.wait_for("broker.blocked")
        worker.process.terminate()
        assert worker.wait(timeout=5) == 1
        eventually(lambda: stage.depth(stage.queue) >= 9, "the requests to go back")
    stage.worker()
    stage.assert_numbered_answered(10)


def stopping_with_work_in_hand(stage):
    stage.declare_topology()
    stage.send_numbered(300)
    worker = stage.worker(command=PAUSES_MIDWAY, shutdown_timeout=60)
    worker.wait_for("test.paused")
    worker.process.terminate()
    worker.wait_for("worker.stopping")
    return worker


def test_sigterm_finishes_the_work_in_hand_with_no_duplicate(stage):
    worker = stopping_with_work_in_hand(stage)
    assert get(worker, "/readyz") == (503, "stopping\n")
    worker.process.send_signal(signal.SIGUSR1)
    assert worker.wait() == 0
    assert 100 <= len(worker.events("request.formatted")) < 300

    successor = stage.worker()
    assert len(stage.assert_numbered_answered(300)) == 300
    stage.assert_all_settled(successor)
    assert stage.depth(stage.replies) == 0


def test_a_second_signal_aborts_and_loses_nothing(stage):
    worker = stopping_with_work_in_hand(stage)
    assert worker.stop(signal.SIGINT) == 1
    stage.worker()
    stage.assert_numbered_answered(300)


def test_sigterm_while_waiting_for_a_broker_exits_0(stage, proxy):
    proxy.answer_new_connections(False)
    proxy.listen()
    worker = stage.worker(amqp_url=proxy.url, ready=False)
    worker.wait_for("worker.starting")
    assert worker.stop() == 0
