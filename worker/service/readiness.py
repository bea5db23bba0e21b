"""Find out whether replies can be published, at the start of a session and all through it."""

import asyncio
import time
from collections.abc import AsyncIterator

from aiormq import Channel
from aiormq.exceptions import ChannelAccessRefused

from ..amqp.errors import ALARM, AccessRefusedError, translate
from ..amqp.link import Link
from .acks import Acks

_PROBE_SECONDS = 1
_CHECK_SECONDS = 0.25
_STALL_SECONDS = 10
_STALLED = f"the broker has not confirmed a reply or dead letter for {_STALL_SECONDS} s"


async def probe(transactional: Channel) -> None:
    """Raise if we may not publish. During an alarm, wait until it clears.

    RabbitMQ checks write permission, and reports an alarm, only to a connection that publishes. A
    message in a transaction that is rolled back counts as publishing, yet reaches no queue.
    """
    try:
        await transactional.basic_publish(b"probe", wait=False)
        await transactional.tx_rollback()
    except ChannelAccessRefused as error:
        raise AccessRefusedError(f"no write permission for replies: {translate(error)}") from None


async def keep_probing(transactional: Channel) -> None:
    while True:
        await asyncio.sleep(_PROBE_SECONDS)
        await probe(transactional)


async def obstacles(outbound: Link, acks: Acks) -> AsyncIterator[str | None]:
    """Yield the reason whenever replies become held up, and None when they flow again."""
    reported = oldest = None
    since = time.monotonic()
    while True:
        await asyncio.sleep(_CHECK_SECONDS)
        if oldest is None or oldest != acks.oldest_open():
            oldest, since = acks.oldest_open(), time.monotonic()
        stalled = _STALLED if time.monotonic() - since > _STALL_SECONDS else None
        obstacle = ALARM if await outbound.is_blocked() else stalled
        if obstacle != reported:
            reported = obstacle
            yield obstacle
