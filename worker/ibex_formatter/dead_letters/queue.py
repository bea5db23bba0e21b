"""The dead queue as a consumer sees it: lock it, take its letters, and remove them.

The lock is a consumer: a command keeps one for as long as it holds letters, and no command starts
while the queue has any. A consumer with room would be sent our copies, so this one has a prefetch
of one, and its letter is acknowledged last.
"""

import asyncio
import itertools
import time
from collections.abc import Callable

from aiormq import Channel
from aiormq.abc import DeliveredMessage

from ..amqp.connection import flush_acks
from ..config import Settings
from ..errors import FormatterError
from .letter import DeadLetter

_MAX_PREFETCH = 2**16 - 1
_QUIET_SECONDS = 1
_POLL_SECONDS = 0.1
_LOCK_SECONDS = 1  # for the broker to notice that the last command has gone
_SETTLE_SECONDS = 10
_FIRST_TAG = 1


class QueueBusyError(FormatterError):
    """Another consumer may hold letters, which we could neither see nor remove."""

    def __init__(self, queue: str, done: str = "") -> None:
        super().__init__(
            f"{done}another dlq command, or some other consumer, is reading {queue};"
            " run this again when it has ended"
        )


class DeadQueue:
    def __init__(self, settings: Settings, channel: Channel) -> None:
        self.name = settings.dead_queue
        self._request_queue = settings.queue
        self._channel = channel
        self._deliveries: asyncio.Queue[DeliveredMessage] = asyncio.Queue()
        # RabbitMQ 3 takes letters back in the order of their consumers' names.
        self._consumer_names = map("{:06}".format, itertools.count())
        self._tags = itertools.count(_FIRST_TAG)
        self._lock: str | None = None
        self._is_first_removed = False

    @property
    def has_been_locked(self) -> bool:
        return self._lock is not None

    async def count(self) -> int:
        """The letters that no consumer holds."""
        return (await self._channel.queue_declare(self.name, passive=True)).message_count or 0

    async def check_unused(self) -> None:
        if not await self._consumers_leave(_LOCK_SECONDS):
            raise QueueBusyError(self.name)

    async def purge(self) -> int:
        await self.check_unused()
        purged = (await self._channel.queue_purge(self.name)).message_count or 0
        if await self._consumers():  # a command that began just now will put its letters back
            raise QueueBusyError(self.name, f"deleted {purged:,}, but ")
        return purged

    async def lock(self, on_letter: Callable[[DeadLetter], None]) -> None:
        """Take the first letter, and keep its consumer."""
        self._lock = await self._consume(prefetch=1)
        if await self._consumers() > 1:  # two commands began at the same moment
            raise QueueBusyError(self.name)
        await self._receive(1, on_letter)

    async def take(self, on_letter: Callable[[DeadLetter], None]) -> None:
        """Take the letters now in the queue. Those taken by basic.get would go back shuffled."""
        count = await self.count()
        for taken in range(0, count, _MAX_PREFETCH):
            wanted = min(count - taken, _MAX_PREFETCH)
            consumer = await self._consume(prefetch=wanted)
            await self._receive(wanted, on_letter)
            await self._channel.basic_cancel(consumer)
            await self._receive(self._deliveries.qsize(), on_letter)  # any that came late

    async def remove(self, letter: DeadLetter) -> None:
        if letter.tag == _FIRST_TAG:
            self._is_first_removed = True
        else:
            await self._channel.basic_ack(letter.tag)
        letter.is_removed = True

    async def unlock(self, copied: list[DeadLetter]) -> None:
        """Remove the letters that were copied. Else the lock goes when the channel closes."""
        assert self._lock is not None
        if copied:
            await self._channel.basic_cancel(self._lock)
        if self._is_first_removed:
            await self._channel.basic_ack(_FIRST_TAG)
        if copied:
            await self._channel.basic_ack(copied[-1].tag, multiple=True)
            # A quorum queue counts a cancelled consumer until it has applied all of its acks.
            await self._consumers_leave(_SETTLE_SECONDS)
        await self.count()  # answered only once the broker has read every ack
        await flush_acks(self._channel, self.name)

    async def _consume(self, prefetch: int) -> str:
        name = next(self._consumer_names)
        await self._channel.basic_qos(prefetch_count=prefetch)
        await self._channel.basic_consume(self.name, self._deliveries.put, consumer_tag=name)
        return name

    async def _receive(self, count: int, on_letter: Callable[[DeadLetter], None]) -> None:
        while count:
            try:
                async with asyncio.timeout(_QUIET_SECONDS):
                    message = await self._deliveries.get()
            except TimeoutError:
                if not await self.count() and self._deliveries.empty():
                    return  # the rest have expired
            else:
                # Our last ack covers every earlier tag, so it would delete a letter that we missed.
                if message.delivery_tag != next(self._tags):
                    raise FormatterError("a letter went unread, so all go back; run this again")
                on_letter(DeadLetter(message, self._request_queue))
                count -= 1

    async def _consumers(self) -> int:
        return (await self._channel.queue_declare(self.name, passive=True)).consumer_count or 0

    async def _consumers_leave(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while await self._consumers():
            if time.monotonic() > deadline:
                return False
            await asyncio.sleep(_POLL_SECONDS)
        return True
