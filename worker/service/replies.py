"""Publish replies and dead letters so that one bad message cannot harm the others in flight."""

import asyncio
from collections.abc import Awaitable

from aiormq import Channel
from aiormq.exceptions import ChannelPreconditionFailed
from pamqp.commands import Basic

from ..amqp.errors import translate
from ..amqp.link import Link
from ..amqp.publishing import publish


class Lane:
    """A channel for one message at a time. If the broker closes it, no other message is lost."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._channel: Channel | None = None
        self.turn = asyncio.Lock()

    async def publish(self, queue: str, body: bytes, properties: Basic.Properties) -> None:
        """Call this only while holding the `turn` lock."""
        if self._channel is None:
            self._channel = await self._link.channel()
        try:
            await publish(self._channel, queue, body, properties)
        except ChannelPreconditionFailed as error:
            self._channel = None
            raise translate(error) from None


class Publisher:
    """Publishes on its own connection, since an alarm would block any acks that shared it."""

    def __init__(self, link: Link, channel: Channel) -> None:
        self._channel = channel
        self._trials = Lane(link)
        self._dead_letters = Lane(link)
        self._proven_size = 0

    def reply(self, queue: str, body: bytes, properties: Basic.Properties) -> Awaitable[None]:
        # The broker reveals its size limit only by closing the channel of a message that is over
        # it. So a reply uses the shared channel only once one at least as large was confirmed.
        if len(body) <= self._proven_size:
            return publish(self._channel, queue, body, properties)
        return self._try_size(queue, body, properties)

    async def _try_size(self, queue: str, body: bytes, properties: Basic.Properties) -> None:
        async with self._trials.turn:
            if len(body) > self._proven_size:
                await self._trials.publish(queue, body, properties)
                self._proven_size = len(body)
                return
        await publish(self._channel, queue, body, properties)

    async def dead_letter(self, queue: str, body: bytes, properties: Basic.Properties) -> None:
        # A dead letter keeps the caller's message id, which may repeat. So send one at a time.
        async with self._dead_letters.turn:
            await self._dead_letters.publish(queue, body, properties)
