"""Notice a reply queue that confirms nothing, and in the end give up on it.

A long wait is not enough to blame the queue, since the whole broker may be slow. Other requests
must have been settled meanwhile, or have been shut out by a full window.
"""

import asyncio
from dataclasses import dataclass
from typing import Final

from ..amqp.confirms import fail_unconfirmed, oldest_unconfirmed
from ..amqp.connection import BrokerConnection
from ..config import Settings
from .acks import Acks
from .channel_pool import ChannelPool, Lease

CHECK_SECONDS: Final = 0.25
_SLOW_SECONDS = 1
_STUCK_SECONDS = 30


class UnconfirmedError(Exception):
    """The queue confirms nothing, though the broker works."""


@dataclass(slots=True)
class _Wait:
    """How long a queue's oldest publish has gone unconfirmed."""

    delivery_tag: int
    seconds: float = 0
    queue_is_to_blame: bool = False


class StuckQueues:
    def __init__(self, settings: Settings, channels: ChannelPool, acks: Acks) -> None:
        self.names: set[str] = set()
        self._settings = settings
        self._channels = channels
        self._acks = acks
        self._waits: dict[Lease, _Wait] = {}

    def held_up(self) -> int:
        """How many replies wait for a queue that is slow to confirm."""
        waits = self._waits.items()
        return sum(lease.holders for lease, wait in waits if wait.seconds >= _SLOW_SECONDS)

    async def watch(self, outbound: BrokerConnection) -> None:
        while True:
            settled_before = self._acks.settled
            await asyncio.sleep(CHECK_SECONDS)
            if not await outbound.is_blocked():  # an alarm holds up every queue alike
                self._count_waits(others_settled=self._acks.settled > settled_before)

    def _count_waits(self, others_settled: bool) -> None:
        """A stuck queue's replies fail at once, until it has confirmed all the earlier ones."""
        earlier_waits, self._waits = self._waits, {}
        for queue, lease in list(self._channels.leases.items()):
            if lease.channel is None or queue == self._settings.dead_queue:
                continue
            oldest = oldest_unconfirmed(lease.channel)
            if queue in self.names:
                if oldest is None or lease.channel.is_closed:
                    self.names.remove(queue)
                    self._channels.release(lease)
            elif (wait := earlier_waits.get(lease)) and wait.delivery_tag == oldest:
                self._waits[lease] = wait
                wait.seconds += CHECK_SECONDS
                wait.queue_is_to_blame |= others_settled or self._shuts_others_out(queue)
                if wait.queue_is_to_blame and wait.seconds >= _STUCK_SECONDS:
                    self.names.add(queue)
                    del self._waits[lease]
                    self._channels.acquire(queue)  # so that no other queue gets the blocked channel
                    fail_unconfirmed(lease.channel, UnconfirmedError)
            elif oldest is not None:
                self._waits[lease] = _Wait(oldest)

    def _shuts_others_out(self, queue: str) -> bool:
        """When prefetch is full, no other reply can prove the broker healthy.

        Blame a caller's queue then, but not REPLY_QUEUE, where a slow broker is the likelier cause.
        """
        return len(self._acks) >= self._settings.prefetch and queue != self._settings.reply_queue
