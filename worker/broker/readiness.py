"""Notice when replies stop getting out, and when they start again."""

import asyncio
import time
from collections.abc import AsyncIterator

from worker.broker.acks import Acks
from worker.broker.link import Link

_CHECK_SECONDS = 0.25
_STALL_SECONDS = 10
_BLOCKED = "the broker blocks publishing: it has a memory or disk alarm"
_STALLED = f"the broker has not confirmed a reply or dead letter for {_STALL_SECONDS} s"


async def obstacles(outbound: Link, acks: Acks) -> AsyncIterator[str | None]:
    """At each change, what holds replies up now, or None."""
    reported = oldest = None
    since = time.monotonic()
    while True:
        await asyncio.sleep(_CHECK_SECONDS)
        if oldest is None or oldest != acks.oldest_open():
            oldest, since = acks.oldest_open(), time.monotonic()
        stalled = _STALLED if time.monotonic() - since > _STALL_SECONDS else None
        obstacle = _BLOCKED if await outbound.is_blocked() else stalled
        if obstacle != reported:
            reported = obstacle
            yield obstacle
