"""The worker process: wiring, signals, and a drain that ends on time."""

import asyncio
import signal
import time
from importlib.metadata import version
from typing import Final

from ..amqp.connection import address
from ..config import PREFIX, Settings, SettingsError, misspelt_settings
from ..formatting.markup import DEFAULT_NOTICE
from ..formatting.nonce import DEFAULT_NONCE_BYTES
from ..observe.logs import log, sink
from ..observe.monitor import Monitor
from ..observe.redaction import printable
from ..observe.tracing import Tracer, TracingError
from .supervisor import supervise

# Shares of SHUTDOWN_TIMEOUT. The rest is left for the process to exit.
_SHARE_FOR_DRAIN = 0.85
SHARE_FOR_LOG: Final = 0.1


async def serve(settings: Settings) -> bool:
    """Work until signalled. Return whether every request taken was settled."""
    loop = asyncio.get_running_loop()
    stop: asyncio.Future[None] = loop.create_future()
    abort: asyncio.Future[None] = loop.create_future()
    tracer = _tracer(settings)
    monitor = Monitor(tracer)

    def on_signal() -> None:
        if not stop.done():
            stop.set_result(None)
            monitor.not_ready_reason = "stopping"
            log.info("worker.stopping")
        elif not abort.done():
            abort.set_result(None)

    for signum in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(signum, on_signal)
    if settings.http_port:
        await _listen(settings.http_host, settings.http_port, monitor)
    log.info("worker.starting", version=version("ibex-context-formatter"), **_shown(settings))
    for name, nearest in misspelt_settings().items():
        log.warning("setting.unknown", name=printable(name), nearest=nearest)
    if settings.nonce_bytes < DEFAULT_NONCE_BYTES:
        log.warning("nonce.weak", nonce_bytes=settings.nonce_bytes, advised=DEFAULT_NONCE_BYTES)

    working = asyncio.create_task(supervise(settings, monitor, stop), name="supervisor")
    await asyncio.wait((working, stop), return_when=asyncio.FIRST_COMPLETED)
    deadline = time.monotonic() + settings.shutdown_timeout * _SHARE_FOR_DRAIN

    async def finishes(work: asyncio.Future[bool] | asyncio.Future[None]) -> bool:
        remaining = max(0, deadline - time.monotonic())
        await asyncio.wait([work, abort], timeout=remaining, return_when=asyncio.FIRST_COMPLETED)
        return work.done()

    drained = await finishes(working) and working.result()
    if tracer:
        await finishes(loop.run_in_executor(None, tracer.flush))
    if drained:
        log.info("worker.stopped")
    else:
        cause = "the broker had not confirmed them all"
        if monitor.being_formatted:
            cause = f"{monitor.being_formatted} large requests were not yet formatted"
        log.warning("worker.aborted", cause=cause, note="unsettled requests go back to the queue")
    await finishes(asyncio.create_task(_log_written()))
    return drained


async def _log_written() -> None:
    while not sink().is_empty():
        await asyncio.sleep(0.01)
        sink().flush(timeout=0)


def _tracer(settings: Settings) -> Tracer | None:
    """A platform may set OTEL_* for all its programs, so a bad value is no reason to stop."""
    try:
        return Tracer.from_environment(settings.queue)
    except TracingError as error:
        log.warning("tracing.off", cause=str(error))
        return None


def _shown(settings: Settings) -> dict[str, object]:
    """The settings to log, without possible secrets: URL credentials and queries, the notice."""
    shown = settings.model_dump(mode="json", exclude={"amqp_url", "control_tokens"})
    shown["notice"] = "default" if settings.notice == DEFAULT_NOTICE else "custom"
    shown["control_tokens"] = len(settings.control_tokens)
    return {"brokers": [address(url) + url.raw_path for url in settings.urls], "settings": shown}


async def _listen(host: str, port: int, monitor: Monitor) -> None:
    from ..observe.endpoints import serve_endpoints  # aiohttp costs memory; load it only if used

    try:
        await serve_endpoints(host, port, monitor)
    except OSError as error:
        raise SettingsError(
            f"{PREFIX}HTTP_HOST, {PREFIX}HTTP_PORT: cannot listen there ({error.strerror})"
        ) from None
