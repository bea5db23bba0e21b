"""Publish replies and dead letters so that no message or queue can hold up the others.

A queue that has lost its quorum can block the whole channel that publishes to it, so each is lent
a channel of its own. While nothing is confirmed, we try a copy of one reply on other channels: a
channel whose first publish went to a frozen leader stays blocked for a minute after the election.

If those fare no better, we give up on the queue. A long wait is not enough for that, since the
whole broker may be slow: other requests must have been settled meanwhile, or have been shut out by
a full window.
"""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Final

from aiormq import Channel
from pamqp.commands import Basic

from ..amqp.connection import BrokerConnection
from ..amqp.dry_run import DryRun
from ..amqp.publishing import DIRECT_REPLY_PREFIX, fail_unconfirmed, oldest_unconfirmed, publish
from ..amqp.tasks import StartTask
from ..config import Settings
from ..errors import QueueFullError, QueueNotFoundError
from .acks import Acks
from .channel_pool import ChannelPool

# The broker stops reading a whole connection once a blocked channel has been sent about 200 more
# messages. So this many go to one queue at once, and as many again as their turn comes.
_PUBLISH_AT_ONCE = 96
CHECK_SECONDS: Final = 0.25
_SLOW_SECONDS = 1
_SECONDS_BETWEEN_TRIALS = 3
_MAX_TRIALS = 24  # at once for one queue. The broker frees the first channel before they run out
_STUCK_SECONDS = 30


class UnconfirmedError(Exception):
    """The queue confirms nothing, though the broker works."""


class _ChannelReplacedError(Exception):
    """Another channel reaches the queue, so publish again on that one."""


@dataclass(slots=True, repr=False)
class _Destination:
    """A queue that we have messages in flight to."""

    queue: str
    channel: Channel | None  # None until one is opened or given back
    sample: tuple[str, bytes, Basic.Properties]  # the latest message, to try other channels with
    messages: int = 0
    size: int = 0  # of all those messages, in bytes
    opening: asyncio.Lock = field(default_factory=asyncio.Lock)
    turns: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(_PUBLISH_AT_ONCE))
    oldest_tag: int | None = None  # of the publish that has waited longest for its confirm
    seconds_waited: float = 0
    trials: int = 0
    may_be_uploading: bool = False
    is_to_blame: bool = False
    is_stuck: bool = False  # its replies fail at once, until it has confirmed all the earlier ones


@dataclass(repr=False)
class Publisher:
    settings: Settings
    outbound: BrokerConnection
    dry_run: DryRun
    channels: ChannelPool
    acks: Acks
    start: StartTask

    def __post_init__(self) -> None:
        self._by_queue: dict[str, _Destination] = {}
        self._one_dead_letter = asyncio.Lock()

    async def send(self, queue: str, body: bytes, properties: Basic.Properties) -> None:
        if len(body) > self.dry_run.proven_size:
            await self.dry_run.check_size(len(body))
        # Direct replies pass through no queue, so all of them can share one channel.
        name = DIRECT_REPLY_PREFIX if queue.startswith(DIRECT_REPLY_PREFIX) else queue
        message = (queue, body, properties)
        if (to := self._by_queue.get(name)) is None:
            to = self._by_queue[name] = _Destination(name, self.channels.take_spare(), message)
        to.messages += 1
        to.size += len(body)
        try:
            while not to.is_stuck:
                to.sample = message
                try:
                    if to.channel and to.messages <= _PUBLISH_AT_ONCE:
                        return await publish(to.channel, *message)
                    async with to.turns:
                        channel = await self._channel_for(to)
                        if not to.is_stuck:
                            return await publish(channel, *message)
                except _ChannelReplacedError:
                    continue
            raise UnconfirmedError
        finally:
            to.messages -= 1
            to.size -= len(body)
            self._forget_if_idle(to)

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

    async def _channel_for(self, to: _Destination) -> Channel:
        async with to.opening:
            to.channel = to.channel or await self.channels.take()
            return to.channel

    def _sending(self) -> list[_Destination]:
        dead_queue = self.settings.dead_queue
        return [to for to in self._by_queue.values() if to.queue != dead_queue and not to.is_stuck]

    def _count_wait(self, to: _Destination, others_settled: bool) -> None:
        if to.channel is None or to.queue == self.settings.dead_queue:
            return
        oldest = oldest_unconfirmed(to.channel)
        if oldest is None or oldest != to.oldest_tag:
            to.oldest_tag, to.seconds_waited, to.is_to_blame = oldest, 0, False
        elif not to.may_be_uploading:
            to.seconds_waited += CHECK_SECONDS
            to.is_to_blame |= others_settled or self._shuts_others_out(to.queue)
            is_trial_due = to.seconds_waited % _SECONDS_BETWEEN_TRIALS == 0
            if is_trial_due and to.trials < _MAX_TRIALS and self.channels.is_mostly_free():
                self.start(self._try_another_channel(to, to.channel, oldest))

        if to.is_stuck:
            to.is_stuck = oldest is not None and not to.channel.is_closed
            self._forget_if_idle(to)
        elif to.is_to_blame and to.seconds_waited >= _STUCK_SECONDS:
            to.is_stuck = True
            fail_unconfirmed(to.channel, UnconfirmedError)

    async def _try_another_channel(self, to: _Destination, silent: Channel, oldest: int) -> None:
        async def stays_silent() -> bool:
            await asyncio.sleep(_SLOW_SECONDS)
            is_in_use = to.channel is silent and not silent.is_closed
            return is_in_use and oldest_unconfirmed(silent) == oldest

        to.trials += 1
        # On a slow link, the broker answers this only once it has read what we sent before.
        to.may_be_uploading = True
        spare = await self.channels.take()
        await spare.basic_qos(prefetch_count=0)
        to.may_be_uploading = False
        with suppress(QueueFullError, QueueNotFoundError):
            if await stays_silent():
                await publish(spare, *to.sample)
                if await stays_silent():
                    to.channel, spare = spare, silent
                    to.oldest_tag = None
                    fail_unconfirmed(silent, _ChannelReplacedError)
        to.trials -= 1
        while oldest_unconfirmed(spare) is not None and not spare.is_closed:  # noqa: ASYNC110
            await asyncio.sleep(_SLOW_SECONDS)
        self.channels.give_back(spare)

    def _shuts_others_out(self, queue: str) -> bool:
        """When prefetch is full, no other reply can prove the broker healthy.

        Blame a caller's queue then, but not REPLY_QUEUE, where a slow broker is the likelier cause.
        """
        return len(self.acks) >= self.settings.prefetch and queue != self.settings.reply_queue

    def _forget_if_idle(self, destination: _Destination) -> None:
        if destination.messages or destination.is_stuck:  # no other queue may get a blocked channel
            return
        del self._by_queue[destination.queue]
        if destination.channel:
            self.channels.give_back(destination.channel)
