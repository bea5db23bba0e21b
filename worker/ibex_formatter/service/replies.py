"""Publish replies and dead letters so that no message or queue can hold up the others.

A queue that has lost its quorum can block the whole channel that publishes to it, so each is lent
a channel of its own. If it goes on confirming nothing, we give up on it. A long wait is not enough
for that, since the whole broker may be slow: other requests must have been settled meanwhile, or
have been shut out by a full window.
"""

import asyncio
from dataclasses import dataclass, field
from typing import Final

from aiormq import Channel
from pamqp.commands import Basic

from ..amqp.connection import BrokerConnection
from ..amqp.dry_run import DryRun
from ..amqp.publishing import DIRECT_REPLY_PREFIX, fail_unconfirmed, oldest_unconfirmed, publish
from ..config import Settings
from .acks import Acks

# The broker stops reading a whole connection once a blocked channel has been sent about 200 more
# messages. So this many go to one queue at once, and as many again as their turn comes.
_PUBLISH_AT_ONCE = 96
CHECK_SECONDS: Final = 0.25
_SLOW_SECONDS = 1
_STUCK_SECONDS = 30


class UnconfirmedError(Exception):
    """The queue confirms nothing, though the broker works."""


@dataclass(slots=True)
class _Destination:
    """A queue that we have messages in flight to."""

    queue: str
    channel: Channel | None  # None until one is opened or given back
    messages: int = 0
    size: int = 0  # of all those messages, in bytes
    opening: asyncio.Lock = field(default_factory=asyncio.Lock)
    turns: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(_PUBLISH_AT_ONCE))
    oldest_tag: int | None = None  # of the publish that has waited longest for its confirm
    seconds_waited: float = 0
    is_to_blame: bool = False
    is_stuck: bool = False  # its replies fail at once, until it has confirmed all the earlier ones


@dataclass(repr=False)
class Publisher:
    settings: Settings
    outbound: BrokerConnection
    dry_run: DryRun
    first_channel: Channel
    acks: Acks

    def __post_init__(self) -> None:
        self._by_queue: dict[str, _Destination] = {}
        self._spare: asyncio.Queue[Channel] = asyncio.Queue()
        self._spare.put_nowait(self.first_channel)
        self._left_to_open = self.outbound.max_channels - 2  # less the first and the dry run's
        self._one_dead_letter = asyncio.Lock()

    async def send(self, queue: str, body: bytes, properties: Basic.Properties) -> None:
        if len(body) > self.dry_run.proven_size:
            await self.dry_run.check_size(len(body))
        # Direct replies pass through no queue, so all of them can share one channel.
        name = DIRECT_REPLY_PREFIX if queue.startswith(DIRECT_REPLY_PREFIX) else queue
        if (destination := self._by_queue.get(name)) is None:
            spare = None if self._spare.empty() else self._spare.get_nowait()
            destination = self._by_queue[name] = _Destination(name, spare)
        destination.messages += 1
        destination.size += len(body)
        try:
            if destination.is_stuck:
                raise UnconfirmedError
            channel = destination.channel or await self._channel_for(destination)
            if destination.messages <= _PUBLISH_AT_ONCE:
                await publish(channel, queue, body, properties)
                return
            async with destination.turns:
                if destination.is_stuck:
                    raise UnconfirmedError
                await publish(channel, queue, body, properties)
        finally:
            destination.messages -= 1
            destination.size -= len(body)
            self._forget_if_idle(destination)

    async def dead_letter(self, body: bytes, properties: Basic.Properties) -> None:
        # Send one at a time. A dead letter keeps the caller's message id, which may repeat, and
        # aiormq confuses the confirms of two messages that share an id.
        async with self._one_dead_letter:
            await self.send(self.settings.dead_queue, body, properties)

    def held_up(self) -> int:
        """How many replies wait for a queue that is slow to confirm."""
        return sum(to.messages for to in self._sending() if to.seconds_waited >= _SLOW_SECONDS)

    def reply_bytes(self) -> int:
        """At most. A reply that is not being sent is taken to be as large as the limit allows."""
        sending = self._sending()
        not_sending = len(self.acks) - sum(to.messages for to in sending)
        return sum(to.size for to in sending) + not_sending * self.settings.max_reply_bytes

    async def watch(self) -> None:
        while True:
            settled_before = self.acks.settled
            await asyncio.sleep(CHECK_SECONDS)
            if not await self.outbound.is_blocked():  # an alarm holds up every queue alike
                for destination in list(self._by_queue.values()):
                    self._count_wait(destination, self.acks.settled > settled_before)

    async def _channel_for(self, destination: _Destination) -> Channel:
        """Open a channel or, at the broker's limit, wait until another queue gives one back."""
        async with destination.opening:
            if destination.channel is None and self._left_to_open > 0:
                self._left_to_open -= 1
                destination.channel = await self.outbound.channel()
            destination.channel = destination.channel or await self._spare.get()
            return destination.channel

    def _sending(self) -> list[_Destination]:
        dead_queue = self.settings.dead_queue
        return [to for to in self._by_queue.values() if to.queue != dead_queue and not to.is_stuck]

    def _count_wait(self, to: _Destination, others_settled: bool) -> None:
        if to.channel is None or to.queue == self.settings.dead_queue:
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
        return len(self.acks) >= self.settings.prefetch and queue != self.settings.reply_queue

    def _forget_if_idle(self, destination: _Destination) -> None:
        if destination.messages or destination.is_stuck:  # no other queue may get a blocked channel
            return
        del self._by_queue[destination.queue]
        if destination.channel and destination.channel.is_closed:
            self._left_to_open += 1
        elif destination.channel:
            self._spare.put_nowait(destination.channel)
