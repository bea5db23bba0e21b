"""Lend each queue a channel of its own, for as long as it has messages in flight.

A queue that has lost its quorum can block the whole channel that publishes to it, so two queues
never use one channel at the same time.
"""

import asyncio
from dataclasses import dataclass, field
from typing import Final

from aiormq import Channel

from ..amqp.connection import BrokerConnection

# The broker stops reading a whole connection once a blocked channel has been sent about 200 more
# messages. So this many holders of a lease publish at once, and as many again as their turn comes.
PUBLISH_AT_ONCE: Final = 96


@dataclass(slots=True, eq=False)
class Lease:
    queue: str
    channel: Channel | None  # None until one is opened or given back
    holders: int = 0
    size: int = 0  # of all its holders' messages, in bytes
    opening: asyncio.Lock = field(default_factory=asyncio.Lock)
    turns: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(PUBLISH_AT_ONCE))


class ChannelPool:
    def __init__(self, connection: BrokerConnection, first_channel: Channel) -> None:
        self.leases: dict[str, Lease] = {}
        self._connection = connection
        self._spare: asyncio.Queue[Channel] = asyncio.Queue()
        self._spare.put_nowait(first_channel)
        self._left_to_open = connection.max_channels - 2  # less `first_channel` and the dry run's

    def acquire(self, queue: str, size: int = 0) -> Lease:
        if (lease := self.leases.get(queue)) is None:
            spare = None if self._spare.empty() else self._spare.get_nowait()
            lease = self.leases[queue] = Lease(queue, spare)
        lease.holders += 1
        lease.size += size
        return lease

    async def channel_for(self, lease: Lease) -> Channel:
        """Open a channel or, at the broker's limit, wait until another queue gives one back."""
        async with lease.opening:
            if lease.channel is None and self._left_to_open > 0:
                self._left_to_open -= 1
                lease.channel = await self._connection.channel()
            lease.channel = lease.channel or await self._spare.get()
            return lease.channel

    def release(self, lease: Lease, size: int = 0) -> None:
        lease.holders -= 1
        lease.size -= size
        if lease.holders:
            return
        del self.leases[lease.queue]
        if lease.channel and lease.channel.is_closed:
            self._left_to_open += 1
        elif lease.channel:
            self._spare.put_nowait(lease.channel)
