"""No one request or reply queue stops the others."""

import signal

import pytest

from harness.host import eventually
from tests.support.faults import impatient, on_marked_request
from tests.support.stage import NONCE, get, request

QUORUM = {"x-queue-type": "quorum"}
LARGE = request(directive="marked", nonce=NONCE, tools=["x" * 2**17])
LARGE_ONES_NEVER_END = on_marked_request("all(iter(lambda: True, None))")


@pytest.mark.parametrize("queue_type", ["quorum", "classic"])
def test_others_pass_a_stuck_reply_queue_after_a_restart_too(stage, queue_type):
    stuck = stage.own_queue("stuck", **{"x-queue-type": queue_type})
    worker = stage.worker()
    with stage.stuck(stuck):
        stage.send(request(tools=["x" * 200_000]), reply_to=stuck, correlation_id="held")
        for _ in range(2):
            stage.send_numbered(100)
            stage.assert_numbered_answered(100)
            worker.stop(signal.SIGKILL)
            stage.channel.queue_purge(stage.replies)
            worker = stage.worker()
    assert stage.receive(1, stuck)[0].id == "held"
    assert stage.depth(stage.dead) == 0


def test_replies_that_stay_unconfirmed_become_dead_letters_until_the_queue_recovers(stage):
    stuck = stage.own_queue("stuck", **QUORUM)
    worker = stage.worker(command=impatient(stuck=2), prefetch=8)
    with stage.stuck(stuck):
        for _ in range(30):
            stage.send(request(), reply_to=stuck)
        stage.send_numbered(20)
        stage.assert_numbered_answered(20)
        assert {letter.reason for letter in stage.receive(30, stage.dead)} == {"reply_unconfirmed"}
    stage.receive(30, stuck)

    def is_answered():
        stage.send(request(), reply_to=stuck)
        return stage.depth(stuck)

    eventually(is_answered, "the queue to be trusted again")
    assert worker.events("broker.lost") == []


def test_one_stuck_reply_is_given_up_on_only_once_others_get_through(stage):
    stuck = stage.own_queue("stuck", **QUORUM)
    worker = stage.worker(command=impatient(stuck=1, stall=3))
    with stage.stuck(stuck):
        stage.send(request(), reply_to=stuck)
        assert "not confirmed" in worker.wait_for("broker.blocked")["cause"]
        assert stage.depth(stage.dead) == 0
        assert stage.ask(request()).json["status"] == "ok"
        assert stage.receive(1, stage.dead)[0].reason == "reply_unconfirmed"
        worker.wait_for("broker.unblocked")


def test_many_reply_queues_share_the_few_channels_that_a_broker_allows(strict_stage):
    stage = strict_stage
    stage.declare_topology()
    queues = [stage.own_queue(str(number)) for number in range(10)]
    for queue in [*queues, "nowhere"] * 5:
        stage.send(request(), reply_to=queue)
    worker = stage.worker()
    assert all(stage.receive(5, queue) for queue in [*queues, stage.dead])
    assert worker.events("broker.lost") == []


@pytest.mark.parametrize("behind_a_stuck_reply", [False, True])
def test_only_the_request_that_kills_workers_is_dead_lettered(stage, behind_a_stuck_reply):
    stage.declare_topology()
    stage.policy(stage.queue, **{"delivery-limit": 3})
    stuck = stage.own_queue("stuck", **QUORUM)
    # As a kill for memory does, it takes long enough for the whole window to arrive.
    crash = on_marked_request("threading.Event().wait(0.3); os.kill(os.getpid(), 9)")
    with stage.stuck(stuck):
        if behind_a_stuck_reply:
            stage.send(request(nonce=NONCE), reply_to=stuck, correlation_id="stuck")
        for number in range(40):
            if number == 20:
                stage.send(LARGE, correlation_id="poison")
            stage.send(request(number, nonce=NONCE), correlation_id=str(number))
        for _ in range(4):
            assert stage.worker(command=crash, ready=False).wait() == -9
        stage.worker(command=crash)
        stage.assert_numbered_answered(40)
        expected = {"poison", "stuck"} if behind_a_stuck_reply else {"poison"}
        assert {letter.id for letter in stage.receive(len(expected), stage.dead)} == expected
        assert stage.depth(stage.dead) == 0


def test_a_small_request_overtakes_a_window_of_slow_ones(stage):
    stage.declare_topology()
    for _ in range(40):
        stage.send(LARGE)
    stage.send(request(), correlation_id="small")
    stage.worker(command=LARGE_ONES_NEVER_END)
    assert stage.receive(1)[0].id == "small"


def test_slow_requests_are_named_as_the_cause_and_do_not_delay_the_exit(stage):
    stage.declare_topology()
    for _ in range(3):
        stage.send(LARGE)
    worker = stage.worker(command=impatient(LARGE_ONES_NEVER_END, stall=2), shutdown_timeout=1)
    assert worker.wait_for("worker.busy")["large_requests"] == 3
    assert get(worker, "/readyz") == (200, "ready\n")
    assert worker.stop() == 1
    assert "3 large requests" in worker.wait_for("worker.aborted")["cause"]
    assert worker.events("broker.blocked") == []
    stage.wait_for_depth(stage.queue, 3)
