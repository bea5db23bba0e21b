"""One connection to the broker, with a time limit on opening it and on closing it."""

import asyncio
import random
import ssl
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager
from typing import Self, cast

import aio_pika
from aiormq import Channel
from aiormq.exceptions import AuthenticationError, InvalidFrameError, ProbableAuthenticationError
from yarl import URL

from ..config import BrokerSettings, SettingsError
from ..errors import AccessRefusedError, ConnectionLostError, FormatterError
from .errors import TRANSPORT_ERRORS, QueueSilentError, translate
from .tasks import spawn
from .transport import BatchingTransport

# aiormq drops a connection after 3 * (heartbeat + 1) seconds of silence.
_HEARTBEAT_SECONDS = 5
_CONNECT_SECONDS = 5
_ANSWER_SECONDS = 10
_CLOSE_SECONDS = 2
_ACK_LINGER_SECONDS = 0.25
_CHATTER_BYTES = 1024  # heartbeats and the answers to probes take less
# By default aiormq's frame queues hold ten frames. At that size, switching between its tasks costs
# a sixth of a worker's CPU, and a write to a dead connection's full queue never returns. So we
# lift the limit, and rely on our own limits on messages in flight.
_UNBOUNDED = 0


def backoff() -> Iterator[float]:
    """Seconds between attempts. Jitter keeps workers from all returning at once."""
    ceiling = 0.2
    while True:
        yield random.uniform(ceiling / 2, ceiling)
        ceiling = min(ceiling * 2, 5)


def address(url: URL) -> str:
    return f"{url.host}:{url.port or (5671 if url.scheme == 'amqps' else 5672)}"


def on_close(channel: Channel, callback: Callable[[FormatterError], object]) -> None:
    def closed(closing: asyncio.Future[object]) -> None:
        callback(translate(None if closing.cancelled() else closing.exception()))

    channel.closing.add_done_callback(closed)


async def flush_acks(channel: Channel, queue: str) -> None:
    """Call before closing, or the last acks may be lost and their requests answered twice.

    The broker never answers an ack, but its answer to a later declare proves that it has read them.
    Pause first, because a channel holds acks back while a quorum queue has many commands pending.
    """
    await asyncio.sleep(_ACK_LINGER_SECONDS)
    await channel.queue_declare(queue, passive=True)


def current_urls(settings: BrokerSettings, after: URL | None = None) -> tuple[URL, ...]:
    """Read the URLs again, in the order to try them: the one that failed us comes last."""
    try:
        urls = settings.urls
    except SettingsError as error:  # an unreadable file may be mid-rotation, so this is an outage
        raise ConnectionLostError(str(error)) from None
    first = urls.index(after) + 1 if after in urls else 0
    return urls[first:] + urls[:first]


class _Connection(aio_pika.Connection):
    def __del__(self) -> None:
        """aio-pika would close a failed one here, and warn if this thread runs no loop."""


class BrokerConnection:
    def __init__(
        self, connection: aio_pika.abc.AbstractConnection, transport: BatchingTransport, url: URL
    ) -> None:
        assert connection.transport is not None
        self._aio_pika = connection
        self.transport = transport
        self._aiormq = connection.transport.connection
        # The public way to size this queue is a class attribute, which the host program shares.
        self._aiormq.write_queue._maxsize = _UNBOUNDED  # type: ignore[attr-defined]
        self.url = url

    @classmethod
    async def open(
        cls, urls: Sequence[URL], purpose: str, heartbeat: int = _HEARTBEAT_SECONDS
    ) -> Self:
        """Connect to the first of `urls` that accepts the connection."""
        failures = []
        for url in urls:
            query = {"heartbeat": str(heartbeat), "name": f"ibex-formatter {purpose}"}
            connection = _Connection(url.with_query({**query, **url.query}))
            connection.kwargs["transport_factory"] = transport = BatchingTransport()
            try:
                await connection.connect(timeout=_CONNECT_SECONDS)
                return cls(connection, transport, url)
            except (*TRANSPORT_ERRORS, StopAsyncIteration) as error:
                failures.append(_explain(error, url))
        refused = any(isinstance(failure, AccessRefusedError) for failure in failures)
        raise (AccessRefusedError if refused else ConnectionLostError)(
            "; ".join(map(str, failures))
        )

    async def channel(self, *, confirms: bool = True) -> Channel:
        """Open an aiormq channel. aio-pika's wrapper is slower, and refuses some valid messages."""
        if self._aiormq.is_closed:
            raise translate(None)
        channel = await self._aiormq.channel(
            publisher_confirms=confirms, on_return_raises=True, frame_buffer_size=_UNBOUNDED
        )
        return cast(Channel, channel)

    @property
    def max_channels(self) -> int:
        return self._aiormq.connection_tune.channel_max or 2**16 - 1

    async def is_busy_during(self, seconds: float) -> bool:
        """Wait, and return whether a message was crossing the link meanwhile.

        On a slow link every answer waits behind such a message, so that time is not silence.
        """
        link = self.transport
        received, sent, had_backlog = link.received_bytes, link.sent_bytes, link.unsent_bytes > 0
        await asyncio.sleep(seconds)
        # Even a frozen node's kernel takes what we send, until there is a backlog.
        is_uploading = had_backlog and link.sent_bytes - sent > _CHATTER_BYTES
        return is_uploading or link.received_bytes - received > _CHATTER_BYTES

    @asynccontextmanager
    async def answered_in_time(self, queue: str) -> AsyncIterator[None]:
        """A quorum queue with no leader may never answer. Say so, rather than wait in silence."""

        async def extend_while_busy() -> None:
            while True:
                if await self.is_busy_during(_ANSWER_SECONDS / 10):
                    deadline.reschedule(asyncio.get_running_loop().time() + _ANSWER_SECONDS)

        extending = spawn(extend_while_busy())
        try:
            async with asyncio.timeout(_ANSWER_SECONDS) as deadline:
                yield
        except TimeoutError:
            raise QueueSilentError(queue, address(self.url)) from None
        finally:
            extending.cancel()

    async def is_blocked(self) -> bool:
        """Whether the broker has stopped reading from us, as it does during a resource alarm."""
        try:
            async with asyncio.timeout(0):
                await self.unblocked()
        except TimeoutError:
            return True
        return False

    async def unblocked(self) -> None:
        await self._aiormq.ready()

    async def close(self, *, politely: bool = True) -> None:
        """A blocked or silent broker never answers a close, so in the end the socket is dropped."""
        closing = spawn(self._aio_pika.close())
        try:
            if politely and not await self.is_blocked():
                await asyncio.wait([closing], timeout=_CLOSE_SECONDS)
        finally:
            self.abort()
        await asyncio.wait([closing], timeout=_CLOSE_SECONDS)

    def abort(self) -> None:
        """Drop the socket, and free whatever still waits to be written to it."""
        self.transport.abort()
        while not self._aiormq.write_queue.empty():
            self._aiormq.write_queue.get_nowait()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, _: object, error: object, __: object) -> None:
        await self.close(politely=not isinstance(error, QueueSilentError))


def _explain(error: BaseException, url: URL) -> FormatterError:
    broker = f"the broker at {address(url)}"
    tls = error if isinstance(error, ssl.SSLError) else error.__cause__
    if isinstance(error, ProbableAuthenticationError | AuthenticationError):
        return AccessRefusedError(f"{broker} refused the user name or password")
    # aiormq discards the broker's explanation here, and says only which frame it expected.
    if isinstance(error, InvalidFrameError) and "Connection.OpenOk" in str(error):
        return AccessRefusedError(
            f"{broker} refused the virtual host (vhost) {url.path[1:] or '/'!r}:"
            " it does not exist, or this user may not use it"
        )
    if isinstance(tls, ssl.SSLCertVerificationError):
        return AccessRefusedError(f"{broker} has an untrusted certificate: {tls.verify_message}")
    if isinstance(tls, ssl.SSLError) and "CERTIFICATE" in (tls.reason or ""):
        return AccessRefusedError(f"{broker} wants a client certificate that it trusts")
    if isinstance(error, TimeoutError):
        return ConnectionLostError(f"{broker} did not answer in {_CONNECT_SECONDS} s")
    return ConnectionLostError(f"cannot reach {broker}: {translate(error)}")
