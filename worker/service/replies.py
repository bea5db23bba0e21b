"""Publish replies and dead letters so that no message or queue can hold up the others.

A queue that has lost its quorum can block the whole channel that publishes to it. So each queue
has a channel to itself for as long as it has messages in flight, and then gives it back.
"""

import asyncio
from dataclasses import dataclass, field

from aiormq import Channel
from pamqp.commands import Basic

from ..amqp.connection import BrokerConnection
from ..amqp.dry_run import DryRun
from ..amqp.publishing import DIRECT_REPLY_PREFIX, publish
from ..config import Settings
from .acks import Acks

_STUCK_SECONDS = 30


class UnconfirmedError(Exception):
    """The queue confirms nothing, though the broker works."""


@dataclass(slots=True)
class _Lease:
    channel: Channel | None
    users: int = 0
    opening: asyncio.Lock = field(default_factory=asyncio.Lock)
    oldest_unconfirmed: int | None = None
    seconds_waited: int = 0
    others_passed: bool = False
    is_stuck: bool = False

    def count_second(self, oldest_unconfirmed: int | None, others_passed: bool) -> None:
        if oldest_unconfirmed is None or oldest_unconfirmed != self.oldest_unconfirmed:
            self.oldest_unconfirmed = oldest_unconfirmed
            self.seconds_waited, self.others_passed = 0, False
        else:
            self.seconds_waited += 1
            self.others_passed |= others_passed
            self.is_stuck = self.others_passed and self.seconds_waited >= _STUCK_SECONDS


class Publisher:
    """Publishes on its own connection, since an alarm would block any acks that shared it."""

    def __init__(
        self, settings: Settings, connection: BrokerConnection, channel: Channel, dry_run: DryRun
    ) -> None:
        self._settings = settings
        self._connection = connection
        self._dry_run = dry_run
        self._leases: dict[str, _Lease] = {}
        self._spare: asyncio.Queue[Channel] = asyncio.Queue()
        self._spare.put_nowait(channel)
        self._may_open = (
            connection.max_channels - 2
        )  # the dry run has one, and `channel` is another
        self._one_dead_letter = asyncio.Lock()

    async def send(self, queue: str, body: bytes, properties: Basic.Properties) -> None:
        if len(body) > self._dry_run.proven_size:
            await self._dry_run.check_size(len(body))
        key = DIRECT_REPLY_PREFIX if queue.startswith(DIRECT_REPLY_PREFIX) else queue
        if (lease := self._leases.get(key)) is None:
            spare = None if self._spare.empty() else self._spare.get_nowait()
            lease = self._leases[key] = _Lease(spare)
        if lease.is_stuck:
            raise UnconfirmedError
        lease.users += 1
        try:
            await publish(lease.channel or await self._channel_for(lease), queue, body, properties)
        finally:
            lease.users -= 1
            if not lease.users and not lease.is_stuck:
                self._release(key)

    async def dead_letter(self, body: bytes, properties: Basic.Properties) -> None:
        # A dead letter keeps the caller's message id, which may repeat. So send one at a time.
        async with self._one_dead_letter:
            await self.send(self._settings.dead_queue, body, properties)

    async def give_up_on_stuck_queues(self, acks: Acks) -> None:
        """Fail a stuck queue's replies until it confirms again, so that they free the window."""
        while True:
            settled = acks.settled
            await asyncio.sleep(1)
            if await self._connection.is_blocked():
                continue
            for key, lease in list(self._leases.items()):
                if lease.channel is None or key == self._settings.dead_queue:
                    continue
                unconfirmed = lease.channel.confirmations
                if lease.is_stuck:
                    if not unconfirmed or lease.channel.is_closed:
                        self._release(key)
                    continue
                # In a full window no other can pass. That counts against a caller's queue, but not
                # against REPLY_QUEUE, which is more likely to be waiting on the broker as a whole.
                crowds_out = len(acks) >= self._settings.prefetch
                crowds_out &= key != self._settings.reply_queue
                lease.count_second(
                    next(iter(unconfirmed), None), acks.settled > settled or crowds_out
                )
                for confirm in unconfirmed.values():
                    if lease.is_stuck and not confirm.done():
                        confirm.set_exception(UnconfirmedError())

    async def _channel_for(self, lease: _Lease) -> Channel:
        async with lease.opening:
            if lease.channel is None and self._may_open > 0:
                self._may_open -= 1
                lease.channel = await self._connection.channel()
            lease.channel = lease.channel or await self._spare.get()
            return lease.channel

    def _release(self, key: str) -> None:
        channel = self._leases.pop(key).channel
        if channel and channel.is_closed:
            self._may_open += 1
        elif channel:
            self._spare.put_nowait(channel)
