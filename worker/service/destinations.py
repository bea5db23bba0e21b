"""The queues that we have messages in flight to, with one record for each.

A queue that has lost its quorum can block the whole channel that publishes to it, so each is lent
a channel of its own. If it goes on confirming nothing, we give up on it. A long wait is not enough
for that, since the whole broker may be slow: other requests must have been settled meanwhile, or
have been shut out by a full window.
"""

import asyncio
from dataclasses import dataclass, field
from typing import Final

from aiormq import Channel

from ..amqp.connection import BrokerConnection
from ..amqp.publishing import fail_unconfirmed, oldest_unconfirmed
from ..config import Settings
from .acks import Acks

# The broker stops reading a whole connection once a blocked channel has been sent about 200 more
# messages. So this many go to one queue at once, and as many again as their turn comes.
PUBLISH_AT_ONCE: Final = 96
CHECK_SECONDS: Final = 0.25
_SLOW_SECONDS = 1
_STUCK_SECONDS = 30


class UnconfirmedError(Exception):
    """The queue confirms nothing, though the broker works."""


@dataclass(slots=True)
class Destination:
    queue: str
    channel: Channel | None  # None until one is opened or given back
    messages: int = 0
    size: int = 0  # of all those messages, in bytes
    opening: asyncio.Lock = field(default_factory=asyncio.Lock)
    turns: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(PUBLISH_AT_ONCE))
    oldest_tag: int | None = None  # of the publish that has waited longest for its confirm
    seconds_waited: float = 0
    is_to_blame: bool = False
    is_stuck: bool = False  # its replies fail at once, until it has confirmed all the earlier ones


class Destinations:
    def __init__(
        self, settings: Settings, outbound: BrokerConnection, first_channel: Channel, acks: Acks
    ) -> None:
        self._settings = settings
        self._outbound = outbound
        self._acks = acks
        self._by_queue: dict[str, Destination] = {}
        self._spare: asyncio.Queue[Channel] = asyncio.Queue()
        self._spare.put_nowait(first_channel)
        self._left_to_open = outbound.max_channels - 2  # less `first_channel` and the dry run's

    def acquire(self, queue: str, size: int) -> Destination:
        if (destination := self._by_queue.get(queue)) is None:
            spare = None if self._spare.empty() else self._spare.get_nowait()
            destination = self._by_queue[queue] = Destination(queue, spare)
        destination.messages += 1
        destination.size += size
        return destination

    def release(self, destination: Destination, size: int) -> None:
        destination.messages -= 1
        destination.size -= size
        self._forget_if_idle(destination)

    async def channel_for(self, destination: Destination) -> Channel:
        """Open a channel or, at the broker's limit, wait until another queue gives one back."""
        async with destination.opening:
            if destination.channel is None and self._left_to_open > 0:
                self._left_to_open -= 1
                destination.channel = await self._outbound.channel()
            destination.channel = destination.channel or await self._spare.get()
            return destination.channel

    def held_up(self) -> int:
        """How many replies wait for a queue that is slow to confirm."""
        return sum(to.messages for to in self._sending() if to.seconds_waited >= _SLOW_SECONDS)

    def reply_bytes(self) -> int:
        """At most. A reply that is not being sent is taken to be as large as the limit allows."""
        sending = self._sending()
        not_sending = len(self._acks) - sum(to.messages for to in sending)
        return sum(to.size for to in sending) + not_sending * self._settings.max_reply_bytes

    async def watch(self) -> None:
        while True:
            settled_before = self._acks.settled
            await asyncio.sleep(CHECK_SECONDS)
            if not await self._outbound.is_blocked():  # an alarm holds up every queue alike
                for destination in list(self._by_queue.values()):
                    self._count_wait(destination, self._acks.settled > settled_before)

    def _sending(self) -> list[Destination]:
        dead_queue = self._settings.dead_queue
        return [to for to in self._by_queue.values() if to.queue != dead_queue and not to.is_stuck]

    def _count_wait(self, to: Destination, others_settled: bool) -> None:
        if to.channel is None or to.queue == self._settings.dead_queue:
            return
        oldest = oldest_unconfirmed(to.channel)
        if oldest is None or oldest != to.oldest_tag:
            to.oldest_tag, to.seconds_waited, to.is_to_blame = oldest, 0, False
        else:
            to.seconds_waited += CHECK_SECONDS
            to.is_to_blame |= others_settled or self._shuts_others_out(to.queue)

        if to.is_stuck:
            to.is_stuck = oldest is not None and not to.channel.is_closed
            self._forget_if_idle(to)
        elif to.is_to_blame and to.seconds_waited >= _STUCK_SECONDS:
            to.is_stuck = True
            fail_unconfirmed(to.channel, UnconfirmedError)

    def _shuts_others_out(self, queue: str) -> bool:
        """When prefetch is full, no other reply can prove the broker healthy.

        Blame a caller's queue then, but not REPLY_QUEUE, where a slow broker is the likelier cause.
        """
        return len(self._acks) >= self._settings.prefetch and queue != self._settings.reply_queue

    def _forget_if_idle(self, destination: Destination) -> None:
        if destination.messages or destination.is_stuck:  # no other queue may get a blocked channel
            return
        del self._by_queue[destination.queue]
        if destination.channel and destination.channel.is_closed:
            self._left_to_open += 1
        elif destination.channel:
            self._spare.put_nowait(destination.channel)
