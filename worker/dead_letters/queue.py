"""The dead queue as a consumer sees it: count its letters, take them, and remove them."""

import asyncio
import secrets
from dataclasses import dataclass

from aiormq import Channel
from aiormq.abc import DeliveredMessage
from pamqp.commands import Basic

from ..amqp.letters import cause_of_death

_MAX_PREFETCH = 2**16 - 1
_QUIET_SECONDS = 1


@dataclass(slots=True, repr=False)
class DeadLetter:
    correlation_id: str | None
    reply_to: str | None
    reason: str
    died_at: float | None
    body: bytes
    properties: Basic.Properties
    tag: int
    is_removed: bool = False


@dataclass(repr=False)
class DeadQueue:
    name: str
    channel: Channel

    async def count(self) -> int:
        return (await self.channel.queue_declare(self.name, passive=True)).message_count or 0

    async def purge(self) -> int:
        return (await self.channel.queue_purge(self.name)).message_count or 0

    async def remove(self, letter: DeadLetter) -> None:
        await self.channel.basic_ack(letter.tag)
        letter.is_removed = True

    async def remove_at_once(self, letters: list[DeadLetter]) -> None:
        """Use one ack, which also removes any letter that was taken before these."""
        await self.channel.basic_ack(max(letter.tag for letter in letters), multiple=True)

    async def take_all(self) -> list[DeadLetter]:
        """Use a consumer, since messages taken by basic.get go back out of order."""
        channel, taken, count = self.channel, list[DeadLetter](), await self.count()
        arrived = asyncio.Event()

        async def take(message: DeliveredMessage) -> None:
            properties = message.header.properties
            name = properties.correlation_id or properties.message_id
            cause, tag = cause_of_death(properties), message.delivery_tag or 0
            taken.append(
                DeadLetter(name, properties.reply_to, *cause, message.body, properties, tag)
            )
            arrived.set()

        while len(taken) < count:
            goal = min(count, len(taken) + _MAX_PREFETCH)
            await channel.basic_qos(prefetch_count=goal - len(taken))
            await channel.basic_consume(self.name, take, consumer_tag=(tag := secrets.token_hex(8)))
            while len(taken) < goal:
                arrived.clear()
                try:
                    await asyncio.wait_for(arrived.wait(), _QUIET_SECONDS)
                except TimeoutError:
                    if not await self.count():  # the rest expired, or another reader has them
                        count = goal = 0
            await channel.basic_cancel(tag)
        return taken
