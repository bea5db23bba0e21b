"""Confirmed publishing, such that one bad message cannot harm the others in flight."""

import asyncio
import itertools
import re
import secrets
from collections.abc import Awaitable, Iterator
from typing import Final

from aiormq import Channel
from aiormq.exceptions import ChannelPreconditionFailed, DeliveryError, PublishError
from pamqp.commands import Basic

from worker.broker.errors import FormatterError, QueueFullError, QueueNotFoundError, translate
from worker.broker.link import Link

DIRECT_REPLY_TO: Final = "amq.rabbitmq.reply-to"
PERSISTENT: Final = 2

_DIRECT_REPLY_PREFIX = f"{DIRECT_REPLY_TO}."
_SIZE_LIMIT = re.compile(r"is larger than (?:configured )?max size (\d+)")


class TooLargeError(FormatterError):
    def __init__(self, limit: int) -> None:
        super().__init__(f"the broker takes no message over {limit:,} bytes")
        self.limit = limit


def message_ids() -> Iterator[str]:
    """Ids that never repeat: aiormq confuses the confirms of two messages that share one."""
    return map(f"{secrets.token_hex(8)}-{{}}".format, itertools.count())


async def publish(channel: Channel, queue: str, body: bytes, properties: Basic.Properties) -> None:
    """Return once `queue` has the message."""
    # Some versions return every mandatory direct reply, delivered or not.
    mandatory = not queue.startswith(_DIRECT_REPLY_PREFIX)
    try:
        await channel.basic_publish(
            body, routing_key=queue, properties=properties, mandatory=mandatory, wait=False
        )
    except DeliveryError as error:
        error.__traceback__ = None  # it forms a cycle with the confirm, which would keep the body
        if isinstance(error, PublishError):
            raise QueueNotFoundError(f"the queue {queue} does not exist") from None
        raise QueueFullError(f"the queue {queue} is full") from None


class Lane:
    """A channel for one message at a time. If the broker closes it, no other message is lost."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._channel: Channel | None = None
        self.turn = asyncio.Lock()

    async def publish(self, queue: str, body: bytes, properties: Basic.Properties) -> None:
        """The caller holds `turn`."""
        if self._channel is None:
            self._channel = await self._link.channel()
        try:
            await publish(self._channel, queue, body, properties)
        except ChannelPreconditionFailed as error:
            self._channel = None
            if limit := _SIZE_LIMIT.search(str(error)):
                raise TooLargeError(int(limit[1])) from None
            raise translate(error) from None


class Publisher:
    """A worker's way out. It has its own connection, so that an alarm cannot block the acks."""

    def __init__(self, link: Link, channel: Channel) -> None:
        self._channel = channel
        self._trials = Lane(link)
        self._dead_letters = Lane(link)
        self._proven_size = 0

    def reply(self, queue: str, body: bytes, properties: Basic.Properties) -> Awaitable[None]:
        # The broker tells its size limit only by closing the channel of a message that is over it.
        # So a reply shares a channel only if one at least as large has got through.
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
        # These keep the caller's message id, which may repeat, so only one is in flight.
        async with self._dead_letters.turn:
            await self._dead_letters.publish(queue, body, properties)
