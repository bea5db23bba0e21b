"""How many requests a worker holds: its full window, and those that wait for a slow reply queue."""

import signal

import pytest

from harness.host import eventually
from ibex_formatter.client import BlockingFormatterClient
from tests.support.faults import impatient, on_marked_request, patched
from tests.support.stage import NONCE, context, get, request

SINGLE_ACTIVE = {"x-single-active-consumer": True}
NEVER_ENDS = request(directive="marked", nonce=NONCE, tools=["x" * 2**17])
BLOCKS_ON_MARKED = on_marked_request("threading.Event().wait()")
LOGS_A_FULL_WINDOW = patched("""
import threading
from ibex_formatter.handler import Handler
from ibex_formatter.observe.logs import log
from ibex_formatter.service.window import Window
real = Window.is_full
Window.is_full = lambda window: real(window) and not log.info("test.full")
Handler.handle = lambda *_: threading.Event().wait()
""")

on_both_queue_types = pytest.mark.parametrize("queue_type", ["quorum", "classic"])


def wait_until_it_holds(worker, count):
    eventually(lambda: f"in_flight {count}.0" in get(worker, "/metrics")[1], f"{count} in hand", 20)


def prefetch_counts(stage):
    """Of the worker's consumers, as the broker sees them."""
    rows = stage.broker.ctl("list_consumers", "queue_name", "consumer_tag", "prefetch_count")
    consumers = [row.split() for row in rows.splitlines() if row.startswith(stage.queue)]
    return [int(count) for _, tag, count in consumers if tag != "formatter-probe"]


def send_many(stage, count, body=None, **fields):
    for _ in range(count):
        stage.send(body or request(), **fields)


@on_both_queue_types
@pytest.mark.parametrize("arguments", [{}, SINGLE_ACTIVE], ids=["shared", "single active"])
def test_the_window_widens_to_exactly_prefetch(stage, queue_type, arguments):
    stage.settings["queue_type"] = queue_type
    stage.declare_topology(**arguments)
    worker = stage.worker(command=BLOCKS_ON_MARKED, prefetch=7, declare=False)
    stage.ask(request())
    send_many(stage, 20, NEVER_ENDS)
    wait_until_it_holds(worker, 7)
    stage.wait_for_depth(stage.queue, 13)


@on_both_queue_types
def test_of_several_workers_on_a_single_active_queue_one_ends_up_with_a_full_window(
    stage, queue_type
):
    stage.settings["queue_type"] = queue_type
    stage.declare_topology(**SINGLE_ACTIVE)
    workers = [stage.worker(command=BLOCKS_ON_MARKED, prefetch=7, declare=False) for _ in range(2)]
    stage.send_numbered(20)
    assert len(stage.assert_numbered_answered(20)) == 20
    send_many(stage, 20, NEVER_ENDS)
    wait_until_it_holds(workers[0], 7)
    wait_until_it_holds(workers[1], 0)


@on_both_queue_types
@pytest.mark.parametrize("count", [64, 700])
def test_others_pass_a_slow_reply_queue_and_it_still_gets_every_reply(stage, queue_type, count):
    slow = stage.own_queue("slow", **{"x-queue-type": queue_type})
    worker = stage.worker(queue_type=queue_type)
    with stage.stuck(slow):
        stage.send_numbered(count, reply_to=slow)
        stage.send_numbered(20)
        stage.assert_numbered_answered(20)
        assert stage.depth(stage.dead) == 0
    stage.receive(count, slow, distinct=True)
    stage.assert_all_settled(worker)
    assert stage.depth(stage.dead) == 0


def test_others_pass_the_default_reply_queue_too(stage):
    healthy = stage.own_queue("healthy")
    stage.worker(prefetch=8)
    with stage.stuck(stage.replies):
        stage.send_numbered(20)
        stage.send(request(), reply_to=healthy)
        stage.receive(1, healthy)
    stage.assert_numbered_answered(20)


def test_others_pass_a_redelivered_window_of_requests_to_a_slow_queue(stage):
    slow = stage.own_queue("slow", **{"x-queue-type": "quorum"})
    worker = stage.worker()
    with stage.stuck(slow):
        send_many(stage, 64, reply_to=slow)
        wait_until_it_holds(worker, 64)
        worker.stop(signal.SIGKILL)
        stage.wait_for_depth(stage.queue, 64)
        stage.worker()
        assert stage.ask(request()).json["status"] == "ok"
        assert stage.depth(stage.dead) == 0


def test_hundreds_left_for_a_slow_queue_are_taken_in_a_few_windows(stage):
    slow = stage.own_queue("slow", **{"x-queue-type": "quorum"})
    worker = stage.worker(shutdown_timeout=0.1)
    with stage.stuck(slow):
        send_many(stage, 400, reply_to=slow)
        wait_until_it_holds(worker, 400)
        worker.stop()
        stage.wait_for_depth(stage.queue, 400)
        stage.worker()
        assert stage.ask(request()).json["status"] == "ok"
        # The broker counts each replaced consumer for as long as it holds a request.
        assert stage.channel.queue_declare(stage.queue, passive=True).method.consumer_count < 100


def test_requests_that_came_back_often_are_taken_singly_even_behind_a_slow_queue(stage):
    stage.declare_topology()
    slow = stage.own_queue("slow", **{"x-queue-type": "quorum"})
    send_many(stage, 40, reply_to=slow)
    for _ in range(5):
        tags = [stage.channel.basic_get(stage.queue)[0].delivery_tag for _ in range(40)]
        stage.channel.basic_nack(tags[-1], multiple=True)
        stage.wait_for_depth(stage.queue, 40)
    with stage.stuck(slow):
        wait_until_it_holds(stage.worker(), 40)
        assert stage.channel.queue_declare(stage.queue, passive=True).method.consumer_count >= 40


def test_a_worker_holds_no_more_small_requests_than_it_can_answer_in_time(stage):
    """The first takes half of what an expiration of 8 s allows for a whole window."""
    stage.declare_topology()
    stage.send(request(directive="marked", nonce=NONCE), expiration="8000")
    stage.worker(command=on_marked_request("threading.Event().wait(0.5)"))
    stage.receive(1)
    assert prefetch_counts(stage) == [1]
    stage.send_numbered(100)
    stage.assert_numbered_answered(100)
    eventually(lambda: 64 in prefetch_counts(stage), "the window to widen")


def test_small_calls_pass_a_burst_of_slow_ones_that_will_expire(stage):
    one_ends = on_marked_request(
        "threading.Event().wait(1.5 if request.recent_messages[0].content[-1] == '1' else None)"
    )
    stage.worker(command=one_ends)
    for number in range(1, 13):
        stage.send(NEVER_ENDS | request(min(number, 2)), expiration="8000")
    stage.receive(1)
    with BlockingFormatterClient(stage.broker.url, queue=stage.queue) as client:
        replies = [client.format(request(number)) for number in range(61)]
    assert [reply.assembled_context for reply in replies] == list(map(context, range(61)))


def test_a_full_window_is_not_taken_for_a_silent_node_nor_costs_deliveries(stage):
    worker = stage.worker(command=impatient(LOGS_A_FULL_WINDOW, ask=0.05), prefetch=2)
    send_many(stage, 10, NEVER_ENDS)
    worker.wait_for("test.full", 25)
    assert worker.events("broker.lost") == []
    assert not stage.channel.basic_get(stage.queue)[0].redelivered
    assert stage.depth(stage.dead) == 0


def test_a_request_that_the_probe_takes_is_answered_and_not_given_back(stage):
    never_consumes = patched(
        "from ibex_formatter.service.window import Window\n"
        "Window._room = Window.is_full = lambda _: 0"
    )
    worker = stage.worker(command=impatient(never_consumes, ask=0.1))
    stage.send_numbered(3)
    assert len(stage.assert_numbered_answered(3)) == 3
    worker.wait_for("request.formatted", 3)
    assert not any(line.get("redelivered") for line in worker.events("request.formatted"))


def test_the_largest_requests_are_set_aside_only_within_the_memory_bound(stage):
    slow = stage.own_queue("slow", **{"x-queue-type": "quorum"})
    largest = request(tools=["x" * 9_500])
    worker = stage.worker(prefetch=4, max_request_bytes=10_000, max_reply_bytes=10_000)
    with stage.stuck(slow):
        send_many(stage, 4, largest, reply_to=slow)
        assert stage.ask(request()).json["status"] == "ok"
        assert stage.depth(stage.dead) == 0
        send_many(stage, 10, largest, reply_to=slow)
        wait_until_it_holds(worker, 5)
        stage.wait_for_depth(stage.queue, 9)
    stage.receive(14, slow)


def test_only_so_many_requests_are_set_aside_and_then_the_queue_is_given_up_on(stage):
    stuck = stage.own_queue("stuck", **{"x-queue-type": "quorum"})
    few = patched("import ibex_formatter.service.window as window; window._MAX_SET_ASIDE //= 4")
    worker = stage.worker(command=impatient(few, stuck=5), prefetch=50)
    with stage.stuck(stuck):
        send_many(stage, 320, reply_to=stuck)
        wait_until_it_holds(worker, 300)
        assert {letter.reason for letter in stage.receive(320, stage.dead)} == {"reply_unconfirmed"}
        assert stage.ask(request()).json["status"] == "ok"
