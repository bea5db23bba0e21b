"""List, replay and purge dead letters.

A letter is acknowledged only after its replay is confirmed, and every other letter taken goes
back when the connection ends, however it ends.
"""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from aiormq import Channel
from aiormq.abc import DeliveredMessage
from aiormq.exceptions import ChannelNotFoundEntity

from .amqp.errors import QueueNotFoundError, translated_errors
from .amqp.letters import REPLAY_ID, as_request, cause_of_death
from .amqp.link import Link, flush_acks
from .amqp.publishing import publish
from .config import BrokerSettings


@dataclass(slots=True, frozen=True, repr=False)
class DeadLetter:
    correlation_id: str | None
    reply_to: str | None
    reason: str
    died_at: float | None
    body: bytes
    message: DeliveredMessage


class DeadQueue:
    def __init__(self, settings: BrokerSettings, channel: Channel) -> None:
        self._settings = settings
        self._channel = channel
        self._replay_id = secrets.token_hex(8)
        self._acknowledged = False

    @classmethod
    @asynccontextmanager
    async def open(cls, settings: BrokerSettings) -> AsyncIterator["DeadQueue"]:
        async with await Link.open(settings.urls, "dlq") as link:
            with translated_errors():
                try:
                    channel = await link.channel()
                    yield (queue := cls(settings, channel))
                    if queue._acknowledged:
                        await flush_acks(channel, settings.dead_queue)
                    await channel.close()
                except ChannelNotFoundEntity:
                    raise QueueNotFoundError(
                        f"the queue {settings.dead_queue} does not exist;"
                        " a worker declares it when it starts"
                    ) from None

    async def letters(self) -> AsyncIterator[DeadLetter]:
        """The letters that are there now. One that we replay and that dies again is skipped."""
        remaining = None
        while remaining != 0:
            message = await self._channel.basic_get(self._settings.dead_queue)
            if message.message_count is None:
                return
            properties = message.header.properties
            if (properties.headers or {}).get(REPLAY_ID) == self._replay_id:
                continue  # it died again, and its priority put it ahead of the rest
            remaining = message.message_count if remaining is None else remaining - 1
            yield DeadLetter(
                properties.correlation_id or properties.message_id,
                properties.reply_to,
                *cause_of_death(properties),
                message.body,
                message,
            )

    async def replay(self, letter: DeadLetter, reply_to: str | None) -> None:
        properties = as_request(letter.message.header.properties, reply_to, self._replay_id)
        await publish(self._channel, self._settings.queue, letter.body, properties)
        await self._channel.basic_ack(letter.message.delivery_tag or 0)
        self._acknowledged = True

    async def count(self) -> int:
        queue = await self._channel.queue_declare(self._settings.dead_queue, passive=True)
        return queue.message_count or 0

    async def purge(self) -> int:
        return (await self._channel.queue_purge(self._settings.dead_queue)).message_count or 0
