"""Questions for the broker that create no queue and take no one's message.

AMQP has no way to ask what a user may do. So each probe tries something harmless, and reads the
answer from how the broker refuses it.
"""

import asyncio
from dataclasses import dataclass

from aiormq.abc import DeliveredMessage
from aiormq.exceptions import ChannelAccessRefused, ChannelNotFoundEntity, ChannelPreconditionFailed
from pamqp.commands import Basic
from pamqp.common import FieldTable

from ..amqp.connection import BrokerConnection
from ..amqp.publishing import DIRECT_REPLY_TO, publish
from ..wire.correlation import new_correlation_id


@dataclass
class QueueState:
    """None stands for what this user cannot see."""

    exists: bool | None = None
    messages: int | None = None
    consumers: int | None = None
    may_read: bool = False
    may_configure: bool | None = None
    has_our_arguments: bool | None = None


async def inspect_queue(broker: BrokerConnection, name: str, arguments: FieldTable) -> QueueState:
    state = QueueState(may_read=await _may_read(broker, name))
    channel = await broker.channel(confirms=False)
    try:
        found = await channel.queue_declare(name, passive=True)
        state.exists = True
        state.messages, state.consumers = found.message_count, found.consumer_count
        # Only now, since this would create a queue that did not exist.
        await channel.queue_declare(name, durable=True, arguments=arguments)
        state.may_configure = state.has_our_arguments = True
        await channel.close()
    except ChannelNotFoundEntity:
        state.exists = False
    except ChannelAccessRefused:
        state.may_configure = False
    except ChannelPreconditionFailed:
        state.may_configure, state.has_our_arguments = True, False
    return state


async def _may_read(broker: BrokerConnection, queue: str) -> bool:
    """Consume with an invalid priority. The broker checks the permission, then refuses that."""

    async def ignore(_: DeliveredMessage) -> None: ...

    channel = await broker.channel(confirms=False)
    try:
        await channel.basic_consume(queue, ignore, arguments={"x-priority": "invalid"})
        await channel.close()
    except ChannelAccessRefused:
        return False
    except (ChannelPreconditionFailed, ChannelNotFoundEntity):
        pass
    return True


async def send_empty_request(
    broker: BrokerConnection, queue: str
) -> asyncio.Queue[DeliveredMessage]:
    """Once the request is confirmed, return where its reply will arrive.

    It has no expiration, which would leave a dead letter if the workers were slow.
    """
    replies: asyncio.Queue[DeliveredMessage] = asyncio.Queue()
    channel = await broker.channel()
    await channel.basic_consume(DIRECT_REPLY_TO, replies.put, no_ack=True)
    properties = Basic.Properties(
        content_type="application/json",
        correlation_id=new_correlation_id("doctor"),
        reply_to=DIRECT_REPLY_TO,
        app_id="ibex-formatter doctor",
    )
    await publish(channel, queue, b"{}", properties)
    return replies
