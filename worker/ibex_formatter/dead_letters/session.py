"""One dlq command's connections: one holds the letters, and the other publishes and declares."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from aiormq.exceptions import ChannelNotFoundEntity

from ..amqp.connection import BrokerConnection
from ..amqp.dry_run import DryRun
from ..amqp.errors import translated_errors
from ..config import Settings
from ..errors import FormatterError, QueueNotFoundError
from .queue import DeadQueue

_CONFIRM_SECONDS = 60


@dataclass(repr=False)
class DlqSession:
    settings: Settings
    queue: DeadQueue
    outbound: BrokerConnection
    warn: Callable[[str], None]  # called whenever something cannot be done safely
    is_stopping: bool = False  # a signal came: change nothing more, and put the letters back

    async def check_publishing(self) -> None:
        await DryRun(self.outbound).check_access_now()

    async def declare(self, queue: str, **options: Any) -> None:
        """Use a new channel each time, since the broker closes it if it refuses."""
        channel = await self.outbound.channel(confirms=False)
        await channel.queue_declare(queue, **options)
        await channel.close()


@asynccontextmanager
async def open_session(
    settings: Settings, warn: Callable[[str], None]
) -> AsyncIterator[DlqSession]:
    async with (
        await BrokerConnection.open(settings.urls, "dlq") as inbound,
        await BrokerConnection.open([inbound.url], "dlq publisher") as outbound,
    ):
        with translated_errors():
            try:
                queue = DeadQueue(settings, await inbound.channel(confirms=False))
                yield DlqSession(settings, queue, outbound, warn)
            except ChannelNotFoundEntity:
                raise QueueNotFoundError(
                    f"the queue {settings.dead_queue} does not exist;"
                    " a worker declares it when it starts"
                ) from None


async def confirmed_in_time(publishing: Awaitable[object]) -> None:
    try:
        await asyncio.wait_for(publishing, _CONFIRM_SECONDS)
    except TimeoutError:
        raise FormatterError(f"the broker has confirmed nothing for {_CONFIRM_SECONDS} s") from None
