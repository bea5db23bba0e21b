"""A request that cannot be answered is kept, with its reason."""

import gc
import sys

import pytest
from pamqp.commands import Basic

from harness.host import eventually
from ibex_formatter.amqp.connection import BrokerConnection
from ibex_formatter.amqp.publishing import publish
from ibex_formatter.config import parse_urls
from ibex_formatter.errors import QueueFullError, QueueNotFoundError
from tests.support.faults import impatient, on_marked_request, patched
from tests.support.stage import NONCE, get, request


@pytest.mark.parametrize("queue_type", ["quorum", "classic"])
def test_a_reply_to_that_names_no_queue(stage, queue_type):
    worker = stage.worker(amqp_url=stage.user(), queue_type=queue_type)
    bystander = stage.own_queue("bystander")
    stage.send(
        request(nonce=NONCE),
        correlation_id="c",
        message_id="m",
        reply_to="nowhere",
        delivery_mode=1,
        expiration="60000",
        user_id="guest",
        headers={"CC": [bystander], "mine": "kept"},
    )
    [letter] = stage.receive(1, stage.dead)
    kept = letter.properties
    assert (letter.reason, letter.json) == ("reply_unroutable", request(nonce=NONCE))
    assert (kept.correlation_id, kept.message_id, kept.reply_to) == ("c", "m", "nowhere")
    assert (kept.delivery_mode, kept.expiration, kept.user_id) == (2, None, None)
    assert (
        kept.headers.items()
        >= {
            "mine": "kept",
            "x-original-expiration": "60000",
            "x-original-user-id": "guest",
            "x-original-cc": [bystander],
        }.items()
    )
    stage.assert_all_settled(worker)
    assert stage.depth(bystander) == 1
    assert worker.events("request.formatted") == []


def test_a_full_reply_queue(stage):
    worker = stage.worker()
    full = stage.own_queue("full", **{"x-max-length": 0, "x-overflow": "reject-publish"})
    stage.send(request(), reply_to=full)
    assert stage.receive(1, stage.dead)[0].reason == "reply_rejected"
    stage.assert_all_settled(worker)


async def test_an_undeliverable_body_is_freed_without_the_garbage_collector(stage):
    full = stage.own_queue("full", **{"x-max-length": 0, "x-overflow": "reject-publish"})
    body = bytes(1000)
    references = sys.getrefcount(body)
    async with await BrokerConnection.open(parse_urls(stage.broker.url), "test") as connection:
        channel = await connection.channel()
        for queue, refusal in {"nowhere": QueueNotFoundError, full: QueueFullError}.items():
            gc.collect()  # so that no other collection is due
            with pytest.raises(refusal):
                await publish(channel, queue, body, Basic.Properties())
            await channel.queue_declare(full, passive=True)  # the loop lets go of the confirm
            assert sys.getrefcount(body) == references


def test_a_reply_to_that_is_ours_or_fails_the_pattern(stage):
    stage.worker(reply_to_pattern=r"test\.\w+(\.dead|\.allowed)?")
    allowed, longer = stage.own_queue("allowed"), stage.own_queue("allowed.not")
    for reply_to in (stage.queue, stage.dead, longer, allowed):
        stage.send(request(), reply_to=reply_to)
    assert [letter.reason for letter in stage.receive(3, stage.dead)] == ["reply_to_refused"] * 3
    assert stage.receive(1, allowed)[0].json["status"] == "ok"
    assert stage.ask(request()).json["status"] == "ok"
    assert stage.depth(longer) == 0


def test_a_reply_over_the_brokers_limit_is_refused_and_harms_no_neighbour(strict_stage):
    stage = strict_stage
    oversized = request(memories=[{"id": 1, "category": "c", "content": "&" * 20_000}])
    stage.declare_topology()
    for number in range(60):
        body = oversized if number % 20 == 10 else request(number)
        stage.send(body, correlation_id=str(number))
    worker = stage.worker()
    replies = {reply.id: reply.json for reply in stage.receive(60)}
    errors = {name: reply["error"] for name, reply in replies.items() if "error" in reply}
    assert len(replies) == 60
    assert {name: e["code"] for name, e in errors.items()} == dict.fromkeys(
        ["10", "30", "50"], "too_large"
    )
    assert "65,536" in errors["10"]["message"]
    stage.assert_all_settled(worker)
    assert (stage.depth(stage.replies), worker.events("broker.lost")) == (0, [])


def test_a_bug_gives_a_reply_and_a_dead_letter_and_the_worker_goes_on(stage):
    worker = stage.worker(command=on_marked_request("raise KeyError(secret)"), prefetch=2)
    for _ in range(5):
        stage.send(request(directive="marked", nonce=NONCE))
    assert {reply.json["error"]["code"] for reply in stage.receive(5)} == {"internal_error"}
    assert {letter.reason for letter in stage.receive(5, stage.dead)} == {"internal_error"}
    assert stage.ask(request()).json["status"] == "ok"
    assert worker.wait_for("request.failed")["exception"] == "KeyError"
    stage.assert_all_settled(worker)


def test_a_bug_outside_the_formatter_settles_the_delivery_too(stage):
    broken = "from ibex_formatter.service import consumer\n"
    broken += "consumer.Consumer._reply = lambda *a: {}[a[2]]"
    worker = stage.worker(command=patched(broken), prefetch=2)
    stage.send_numbered(5)
    assert {letter.reason for letter in stage.receive(5, stage.dead)} == {"internal_error"}
    stage.assert_all_settled(worker)


def test_a_request_that_crashes_workers_ends_at_the_delivery_limit(stage):
    stage.declare_topology()
    stage.send(request(directive="marked", nonce=NONCE), correlation_id="poison")
    # Of its 21 deliveries, use up 19 as a crash does, but without starting a worker for each.
    for _ in range(19):
        with stage.channel.connection.channel() as channel:
            eventually(lambda: channel.basic_get(stage.queue)[0], "the request to come back")
    for _ in range(2):
        crashing = stage.worker(command=on_marked_request("os._exit(9)"), ready=False, http_port="")
        assert crashing.wait() == 9
    [letter] = stage.receive(1, stage.dead)
    assert (letter.id, letter.reason) == ("poison", "delivery_limit")


def test_the_broker_holds_a_dead_letter_until_its_queue_is_back(stage):
    # Its retries are minutes apart by default.
    retry = "application:set_env(rabbit, dead_letter_worker_publisher_confirm_timeout, 500)."
    stage.broker.evaluate(retry)
    stage.declare_topology()
    stage.channel.queue_delete(stage.dead)
    stage.send(request(), correlation_id="held")
    delivery = stage.channel.basic_get(stage.queue)[0]
    stage.channel.basic_reject(delivery.delivery_tag, requeue=False)
    stage.worker()  # which declares the dead queue again
    [letter] = stage.receive(1, stage.dead)
    assert (letter.id, letter.reason) == ("held", "rejected")


def test_requests_that_share_a_message_id_each_get_their_own_outcome(stage):
    stage.declare_topology()
    for number in range(60):
        reply_to = "nowhere" if number % 2 else None
        stage.send(request(), correlation_id=str(number), message_id="same", reply_to=reply_to)
    worker = stage.worker()
    replies, letters = stage.receive(30), stage.receive(30, stage.dead)
    assert sorted(int(reply.id) for reply in replies) == list(range(0, 60, 2))
    assert sorted(int(letter.id) for letter in letters) == list(range(1, 60, 2))
    assert len({reply.properties.message_id for reply in replies} - {"same"}) == 30
    stage.assert_all_settled(worker)


def test_a_refused_dead_letter_is_held_while_its_neighbours_pass(stage):
    full = {"x-max-length": 1, "x-overflow": "reject-publish"}
    for queue, arguments in {stage.dead: full, stage.replies: {}, stage.queue: {}}.items():
        stage.channel.queue_declare(queue, durable=True, arguments=arguments)
    worker = stage.worker(command=impatient(stall=1), declare=False, prefetch=4)
    for name in ("first", "second"):
        stage.send(request(), correlation_id=name, reply_to=stage.queue)
    worker.wait_for("dead_letter.refused")
    stage.send_numbered(20)
    stage.assert_numbered_answered(20)
    eventually(lambda: get(worker, "/readyz")[0] == 503, "the worker to report the stall")
    worker.wait_for("broker.blocked")
    assert [letter.id for letter in stage.receive(2, stage.dead)] == ["first", "second"]
    worker.wait_for("broker.unblocked", len(worker.events("broker.blocked")))
    stage.assert_all_settled(worker)
