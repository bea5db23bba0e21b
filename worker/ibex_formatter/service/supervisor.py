"""Keep a session going, one after another, until told to stop."""

import asyncio
import gc
import time

from ..amqp.connection import backoff
from ..amqp.errors import QueueSilentError
from ..config import Settings
from ..errors import AccessRefusedError, FormatterError
from ..observe.logs import log
from ..observe.monitor import Monitor
from ..observe.redaction import describe_bug
from .session import Session

# Reset the backoff only after a session this long, or one that fails at once would retry nonstop.
_HEALTHY_SECONDS = 5


async def supervise(settings: Settings, monitor: Monitor, stop: asyncio.Future[None]) -> bool:
    """Return whether every request taken was settled. Raise if we are refused from the start."""
    delays, last_url = backoff(), None
    while not stop.done():
        session, started = Session(settings, monitor), time.monotonic()
        running = asyncio.create_task(session.run(after=last_url), name="session")
        await asyncio.wait([running, stop], return_when=asyncio.FIRST_COMPLETED)
        if not running.done():
            return await _wind_down(session, running)

        error = running.exception()
        assert error is not None, "a session returns only when stopped"
        last_url = session.url or last_url
        if isinstance(error, AccessRefusedError) and last_url is None:
            raise error
        if isinstance(error, QueueSilentError):
            monitor.left_node(error.node)
        if session.consuming and time.monotonic() - started > _HEALTHY_SECONDS:
            delays = backoff()
        delay = next(delays)
        monitor.not_ready_reason = _report(error, session, retry_in_s=round(delay, 1))
        monitor.metrics.reconnects.inc()
        gc.collect()  # dead connections are reference cycles, and may hold many request bodies
        await asyncio.wait([stop], timeout=delay)
    return True


async def _wind_down(session: Session, running: asyncio.Task[None]) -> bool:
    session.stop()
    if not session.consuming:
        running.cancel()
    await asyncio.wait([running])
    if running.cancelled() or (error := running.exception()) is None:
        return True
    _report(error, session)
    return not session.consuming


def _report(error: BaseException, session: Session, **fields: float) -> str:
    if not isinstance(error, FormatterError):
        log.error("session.failed", **describe_bug(error), **fields)
        return "the session failed; see the log"
    if session.consuming:
        log.warning("broker.lost", cause=str(error), **fields)
    elif session.url:
        log.error("broker.unusable", cause=str(error), **fields)
    else:
        log.warning("broker.unreachable", cause=str(error), **fields)
    return str(error)
