"""Publish replies and dead letters so that no message or queue can hold up the others."""

import asyncio
from dataclasses import dataclass, field

from pamqp.commands import Basic

from ..amqp.dry_run import DryRun
from ..amqp.publishing import DIRECT_REPLY_PREFIX, publish
from .destinations import PUBLISH_AT_ONCE, Destinations, UnconfirmedError


@dataclass(repr=False)
class Publisher:
    dead_queue: str
    dry_run: DryRun
    destinations: Destinations
    _one_dead_letter: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def send(self, queue: str, body: bytes, properties: Basic.Properties) -> None:
        if len(body) > self.dry_run.proven_size:
            await self.dry_run.check_size(len(body))
        # Direct replies pass through no queue, so all of them can share one channel.
        name = DIRECT_REPLY_PREFIX if queue.startswith(DIRECT_REPLY_PREFIX) else queue
        destination = self.destinations.acquire(name, len(body))
        try:
            if destination.is_stuck:
                raise UnconfirmedError
            channel = destination.channel or await self.destinations.channel_for(destination)
            if destination.messages <= PUBLISH_AT_ONCE:
                await publish(channel, queue, body, properties)
                return
            async with destination.turns:
                if destination.is_stuck:
                    raise UnconfirmedError
                await publish(channel, queue, body, properties)
        finally:
            self.destinations.release(destination, len(body))

    async def dead_letter(self, body: bytes, properties: Basic.Properties) -> None:
        # Send one at a time. A dead letter keeps the caller's message id, which may repeat, and
        # aiormq confuses the confirms of two messages that share an id.
        async with self._one_dead_letter:
            await self.send(self.dead_queue, body, properties)
