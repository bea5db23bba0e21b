"""Calls that share one connection, and what the broker or the network does to it."""

import asyncio
import gc
import json
import logging
import subprocess
import sys

import pika
import pytest
from opentelemetry.sdk.trace import TracerProvider

from harness.host import eventually
from harness.process import environment
from ibex_formatter.client import (
    AccessRefusedError,
    ConnectionLostError,
    FormatReply,
    FormatterClient,
    QueueFullError,
    QueueNotFoundError,
    ReplyTimeoutError,
)
from tests.support.proxy import Proxy
from tests.support.stage import CONTENT, PASSWORD, context, request


@pytest.fixture
async def client(stage):
    async with FormatterClient(stage.broker.url, queue=stage.queue, timeout=120) as opened:
        yield opened


@pytest.fixture
async def answered(served):
    async with FormatterClient(served.broker.url, queue=served.queue, timeout=120) as opened:
        yield opened


async def taken_by_hand(stage):
    [taken] = await asyncio.to_thread(stage.receive, 1, stage.queue)
    return taken.properties


def answer_by_hand(stage, asked, text):
    reply = {"status": "ok", "assembled_context": text, "nonce": "N", "memories_included": 0}
    body = json.dumps(reply | {"warnings": [], "metadata": {}})
    properties = pika.BasicProperties(correlation_id=asked.correlation_id)
    stage.channel.basic_publish("", asked.reply_to, body, properties)


async def test_ten_thousand_concurrent_calls_each_get_their_own_reply(answered):
    replies = await asyncio.gather(*(answered.format(request(n)) for n in range(10_000)))
    assert [reply.assembled_context for reply in replies] == list(map(context, range(10_000)))


async def test_across_a_broker_restart_every_call_ends_and_the_client_reconnects(stage, client):
    worker = stage.worker()
    stage.broker.save_new_queues()
    calls = [asyncio.create_task(client.format(request(n))) for n in range(10_000)]
    await calls[1000]
    stage.broker.kill()
    during_outage = asyncio.create_task(asyncio.to_thread(stage.broker.start))
    results = await asyncio.gather(*calls, return_exceptions=True)
    # No call fails if each one in flight was either answered or still unconfirmed.
    assert {type(result) for result in results} - {ConnectionLostError} == {FormatReply}
    for number, result in enumerate(results):
        assert isinstance(result, Exception) or result.assembled_context == context(number)
    assert (await client.format(request())).assembled_context == context()
    await during_outage
    assert worker.events("session.failed") == []


async def test_a_timeout_also_expires_the_request(stage, client):
    stage.declare_topology()
    with pytest.raises(ReplyTimeoutError, match="is a worker consuming"):
        await client.format(request(), timeout=0.2)
    assert stage.receive(1, stage.dead)[0].reason == "expired"


async def test_late_and_duplicate_replies_are_dropped(stage, client, caplog):
    caplog.set_level(logging.DEBUG)
    stage.declare_topology()
    abandoned = asyncio.create_task(client.format(request()))
    late = await taken_by_hand(stage)
    abandoned.cancel()
    waiting = asyncio.create_task(client.format(request()))
    asked = await taken_by_hand(stage)
    for properties, text in [(late, "late"), (asked, "first"), (asked, "second")]:
        answer_by_hand(stage, properties, text)
    assert (await waiting).assembled_context == "first"
    gc.collect()
    ours = [record for record in caplog.records if not record.name.startswith("pika")]
    assert [record for record in ours if record.levelno > logging.INFO] == []
    assert not any(CONTENT in record.getMessage() for record in ours)


async def test_trace_context_is_passed_on(stage, client):
    stage.declare_topology()
    with TracerProvider().get_tracer("test").start_as_current_span("upstream") as span:
        call = asyncio.create_task(client.format(request()))
    asked = await taken_by_hand(stage)
    assert f"{span.get_span_context().trace_id:032x}" in asked.headers["traceparent"]
    call.cancel()

    call = asyncio.create_task(client.format(request(), trace_context={"traceparent": "given"}))
    assert (await taken_by_hand(stage)).headers["traceparent"] == "given"
    call.cancel()


async def test_a_missing_or_full_queue(stage, client):
    with pytest.raises(QueueNotFoundError, match=stage.queue):
        await client.format(request())
    full = {"x-max-length": 0, "x-overflow": "reject-publish"}
    stage.channel.queue_declare(stage.queue, durable=True, arguments=full)
    with pytest.raises(QueueFullError):
        await client.format(request())


async def test_abandoned_calls_to_a_missing_queue_keep_the_connection_and_leak_nothing(
    stage, proxy
):
    def futures():
        gc.collect()
        return sum(type(thing) is asyncio.Future for thing in gc.get_objects())

    proxy.listen()
    async with FormatterClient(proxy.url, queue=stage.queue) as client:
        before = futures()
        for _ in range(20):
            calls = [asyncio.create_task(client.format(request())) for _ in range(50)]
            with pytest.raises(QueueNotFoundError):
                await calls[0]
            for call in calls:
                call.cancel()
            await asyncio.gather(*calls, return_exceptions=True)
        with pytest.raises(QueueNotFoundError):
            await client.format(request())
        assert futures() < before + 200
    assert proxy.connections == 1


async def test_no_broker_or_a_wrong_password(stage, proxy):
    with pytest.raises(ConnectionLostError, match="cannot reach"):
        await FormatterClient(proxy.url).__aenter__()
    with pytest.raises(AccessRefusedError, match="password") as raised:
        await FormatterClient(stage.broker.url.replace(":guest@", f":{PASSWORD}@")).__aenter__()
    assert PASSWORD not in repr(raised.value)


async def test_after_an_open_that_failed_the_next_call_connects(served):
    with Proxy(served.broker.port) as proxy:
        client = FormatterClient(proxy.url, queue=served.queue, timeout=60)
        for attempt in (client.open(), client.open(), client.format(request())):
            with pytest.raises(ConnectionLostError, match="cannot reach"):
                await attempt
        proxy.listen()
        assert (await client.format(request())).assembled_context == context()
        await client.close()


async def test_calls_during_an_outage_and_at_closing_raise(stage, proxy):
    stage.declare_topology()
    proxy.listen()
    async with FormatterClient(proxy.url, queue=stage.queue) as client:
        in_flight = asyncio.create_task(client.format(request()))
        await taken_by_hand(stage)
        proxy.__exit__()
        with pytest.raises(ConnectionLostError):
            await in_flight
        with pytest.raises(ConnectionLostError, match="cannot reach"):
            await client.format(request(), timeout=1)
        waiting = asyncio.create_task(client.format(request()))
        await asyncio.sleep(0)
    with pytest.raises(ConnectionLostError):
        await waiting


async def test_with_another_url_a_call_in_flight_outlives_its_connection(stage, proxy):
    stage.declare_topology()
    proxy.listen()
    async with FormatterClient(f"{proxy.url},{stage.broker.url}", queue=stage.queue) as client:
        call = asyncio.create_task(client.format(request(), timeout=60))
        await taken_by_hand(stage)
        proxy.__exit__()
        answer_by_hand(stage, await taken_by_hand(stage), "again")
        assert (await call).assembled_context == "again"


async def test_a_node_that_confirms_nothing_is_named_and_then_left(stage, proxy):
    stage.worker()
    proxy.listen()
    async with FormatterClient(f"{proxy.url},{stage.broker.url}", queue=stage.queue) as client:
        proxy.silence()
        with pytest.raises(ReplyTimeoutError, match=f":{proxy.port} has not confirmed a request"):
            await client.format(request(), timeout=2.9)
        assert (await client.format(request(), timeout=60)).assembled_context == context()
    assert proxy.connections == 1


async def test_with_one_url_a_silent_connection_is_replaced_and_no_call_fails(stage, proxy):
    stage.declare_topology()
    proxy.listen()
    async with FormatterClient(proxy.url, queue=stage.queue, timeout=14) as client:
        confirmed = asyncio.create_task(client.format(request(1), timeout=60))
        await taken_by_hand(stage)
        await asyncio.to_thread(stage.worker)
        await client.format(request())
        proxy.silence()
        assert (await client.format(request(2))).assembled_context == context(2)
        assert (await confirmed).assembled_context == context(1)


def heartbeats_of(broker, connection_name):
    """The heartbeat, in seconds, that the broker holds each connection of this name to."""
    rows = broker.ctl("list_connections", "timeout", "client_properties").splitlines()
    return [int(row.split()[0]) for row in rows if connection_name in row]


async def test_the_broker_allows_for_a_loop_that_is_blocked_for_a_minute(stage):
    async with FormatterClient(f"{stage.broker.url}?name={stage.queue}"):
        assert eventually(lambda: heartbeats_of(stage.broker, stage.queue), "the client") == [60]


async def test_a_loop_blocked_past_its_heartbeats_does_not_cost_the_next_call(served):
    url = f"{served.broker.url}?name={served.queue}&heartbeat=1"
    async with FormatterClient(url, queue=served.queue, timeout=60) as client:
        await client.format(request())
        # This wait is the fault: it blocks the loop, so the client sends no heartbeat.
        eventually(lambda: not heartbeats_of(served.broker, served.queue), "the broker to hang up")
        assert (await client.format(request(1))).assembled_context == context(1)


def test_a_connection_that_died_while_the_loop_was_blocked_is_replaced(stage):
    async def call_twice():
        async with FormatterClient(stage.broker.url, queue=stage.queue, timeout=60) as client:
            await client.format(request())
            stage.broker.close_connections()
            return await client.format(request(1))

    stage.worker()
    assert asyncio.run(call_twice()).assembled_context == context(1)


async def test_an_oversized_request_fails_alone(strict_stage):
    stage = strict_stage
    stage.worker()
    async with FormatterClient(stage.broker.url, queue=stage.queue, timeout=60) as client:
        calls = [
            client.format(request(n, tools=["x" * 70_000] if n == 20 else [])) for n in range(40)
        ]
        results = await asyncio.gather(*calls, return_exceptions=True)
    refusal = results.pop(20)
    assert (refusal.code, "65,536" in refusal.message) == ("too_large", True)
    assert [reply.assembled_context for reply in results] == [
        context(n) for n in range(40) if n != 20
    ]


async def test_an_oversized_tracestate_is_left_out(answered):
    odd = {"tracestate": "x" * 200_000}
    calls = [answered.format(request(n), trace_context=odd if n == 5 else {}) for n in range(10)]
    replies = await asyncio.gather(*calls)
    assert [reply.assembled_context for reply in replies] == list(map(context, range(10)))


DURING_AN_ALARM = """
import asyncio, gc, tracemalloc
from ibex_formatter.client import FormatterClient
async def main():
    client = FormatterClient(timeout=8)  # on a busy machine, writing the requests takes seconds
    await client.open()
    calls = [client.format({"directive": "x" * 4_000_000}) for _ in range(10)]
    print(*set(map(str, await asyncio.gather(*calls, return_exceptions=True))))
    if CLOSES:
        await client.close()
        return client
tracemalloc.start()
kept = asyncio.run(main())
gc.collect()
print(max(block.size for block in tracemalloc.take_snapshot().traces) < 1_000_000)
"""


def test_during_an_alarm_it_is_named_and_programs_can_exit_and_free_their_memory(stage):
    stage.declare_topology()
    with stage.alarm():
        for closes in (True, False):
            command = [sys.executable, "-c", f"CLOSES = {closes}{DURING_AN_ALARM}"]
            done = subprocess.run(
                command, env=environment(stage.settings), capture_output=True, text=True, timeout=60
            )
            cause, is_freed = done.stdout.splitlines()
            assert cause.endswith("it has a memory or disk alarm")
            assert (done.returncode, is_freed == "True" or not closes) == (0, True)
        body = json.dumps({"directive": "x" * 8_000_000}).encode()
        sent = stage.command("send", "--timeout", 5, "-", stdin=body)
        assert (sent.returncode, b"alarm" in sent.stderr) == (3, True)
