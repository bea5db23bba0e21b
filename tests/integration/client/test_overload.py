"""What the clients do so that overload leaves some service, and names its cause."""

import asyncio
import time
from contextlib import suppress

import pytest

from harness.host import eventually
from ibex_formatter.client import FormatterClient, QueueFullError, ReplyTimeoutError
from tests.support.stage import request


@pytest.fixture
async def client(stage):
    stage.declare_topology()
    async with FormatterClient(stage.broker.url, queue=stage.queue) as opened:
        yield opened


async def test_a_request_expires_early_and_says_when_it_was_sent(stage, client):
    began = time.time()
    call = asyncio.create_task(client.format(request(), timeout=100))
    [sent] = await asyncio.to_thread(stage.receive, 1, stage.queue)
    ended = time.time()
    call.cancel()
    assert 0.8 * (100 - (ended - began)) <= int(sent.properties.expiration) / 1000 <= 80
    assert began - 0.001 <= sent.properties.headers["timestamp_in_ms"] / 1000 <= ended


async def test_time_spent_waiting_to_publish_comes_off_the_expiration(stage, client):
    with stage.alarm():
        # The broker blocks a connection only once it has published.
        with pytest.raises(ReplyTimeoutError, match="alarm"):
            await client.format(request(), timeout=1)
        call = asyncio.create_task(client.format(request(), timeout=100, request_id="held"))
        await asyncio.sleep(0)
        began = time.monotonic()
    held_for = time.monotonic() - began
    sent = None
    while not (sent and sent.id.startswith("held")):
        [sent] = await asyncio.to_thread(stage.receive, 1, stage.queue)
    call.cancel()
    assert int(sent.properties.expiration) <= 800 * (100 - held_for) + 1


async def test_a_queue_full_of_expired_requests_names_the_cause_and_the_remedy(stage, client):
    for queue in (stage.dead, stage.queue):
        stage.policy(queue, **{"max-length": 2, "overflow": "reject-publish"})

    with pytest.raises(QueueFullError, match=r"expired requests.*dlq purge --yes --reason expired"):
        await expire_requests_until_one_is_refused(client)
    eventually(lambda: stage.depth(stage.queue) == 0, "no request to be ready for a worker")


async def expire_requests_until_one_is_refused(client):
    for _ in range(200):
        with suppress(ReplyTimeoutError):
            await client.format(request(), timeout=0.1)


async def test_a_client_is_not_left_refused_by_a_queue_that_has_room_again(stage, monkeypatch):
    """A quorum queue tells the channels that it refused only once it is a fifth under its limit."""
    monkeypatch.setattr("ibex_formatter.client.rpc_connection._REFUSAL_SECONDS", 0)
    stage.declare_topology(**{"x-max-length": 20})
    stage.send_numbered(20)
    async with FormatterClient(stage.broker.url, queue=stage.queue) as client:
        stage.send(request())
        with pytest.raises(QueueFullError):
            await client.format(request())
        for _ in range(3):
            stage.channel.basic_ack(stage.channel.basic_get(stage.queue)[0].delivery_tag)
        stage.wait_for_depth(stage.queue, 18)
        call = asyncio.create_task(client.format(request(), timeout=60))
        await asyncio.to_thread(stage.wait_for_depth, stage.queue, 19)
        call.cancel()
