"""Send each request within its timeout, replacing the connection whenever it fails."""

import asyncio

from ..amqp.connection import backoff, current_urls
from ..amqp.errors import ALARM, TooLargeError, translated_errors
from ..amqp.tasks import cancel_all, spawn
from ..config import BrokerSettings
from ..errors import AccessRefusedError, ConnectionLostError, FormatterError, ReplyTimeoutError
from ..wire.errors import too_large
from ..wire.reply import write_refusal
from .library_logs import quieten_aiormq
from .rpc_connection import RpcConnection, SendAgainError
from .rpc_request import RpcRequest
from .silence_watch import SilenceWatch


class ReconnectingRpc:
    def __init__(self, settings: BrokerSettings) -> None:
        self._settings = settings
        self._connection: RpcConnection | None = None
        self._connecting: asyncio.Task[None] | None = None
        self._watches: set[asyncio.Task[None]] = set()
        self._outage_reason = "the broker did not accept a connection in time"
        self._is_closed = False
        self._max_bytes = settings.max_request_bytes

    async def connect(self) -> RpcConnection:
        """Return a working connection. The first connection fails at once; reconnections retry."""
        while not self._is_closed:
            if self._connection and self._connection.is_working():
                return self._connection
            if self._connecting is None or self._connecting.done():
                self._connecting = spawn(self._replace_connection())
            with translated_errors():
                await asyncio.shield(self._connecting)
        raise ConnectionLostError("the client was closed")

    async def close(self) -> None:
        self._is_closed = True
        await cancel_all(filter(None, [self._connecting, *self._watches]))
        if connection := self._connection:
            self._connection = None
            await connection.close()

    async def send(self, request: RpcRequest) -> bytes:
        """Return the body of the reply."""
        connection, was_sent, resent = None, False, 0
        try:
            async with asyncio.timeout(request.timeout):
                while len(request.body) <= self._max_bytes:
                    connection = None
                    connection = await self.connect()
                    try:
                        was_sent = True
                        return await connection.send(request)
                    except TooLargeError as error:
                        # One request was over the broker's limit, which closed the shared channel.
                        # Loop again: that one is refused below, and the others are sent again.
                        self._max_bytes = min(self._max_bytes, error.limit)
                    except SendAgainError as error:
                        if resent >= connection.nodes or self._is_closed:
                            raise ConnectionLostError(*error.args) from None
                        resent += 1
                refusal = too_large("the request", len(request.body), self._max_bytes)
                return write_refusal(refusal, None, self._max_bytes)
        except FormatterError as error:
            failure = type(error)(*error.args)  # a copy, since many calls may share one cause
        except TimeoutError:
            failure = await self._explain_timeout(connection, request.timeout)
        failure.correlation_id = request.correlation_id if was_sent else None
        raise failure

    async def _explain_timeout(
        self, connection: RpcConnection | None, seconds: float
    ) -> FormatterError:
        if connection is None:
            return ConnectionLostError(self._outage_reason)
        cause = ALARM if await connection.broker.is_blocked() else connection.hold_up()
        cause = cause or f"is a worker consuming {self._settings.queue}, and keeping up?"
        return ReplyTimeoutError(f"no reply in {seconds:g} s; {cause}")

    async def _replace_connection(self) -> None:
        quieten_aiormq()
        if broken := self._connection:
            if not isinstance(broken.failure, TooLargeError):  # the next broker's limit may differ
                self._max_bytes = self._settings.max_request_bytes
            await broken.close()
        for delay in backoff():
            try:
                urls = current_urls(self._settings, after=broken.broker.url if broken else None)
                self._use(await RpcConnection.open(urls, self._settings.queue, len(urls)))
                return
            except ConnectionLostError as error:
                if not broken or isinstance(error, AccessRefusedError):
                    raise
                self._outage_reason = str(error)
            await asyncio.sleep(delay)

    def _use(self, connection: RpcConnection) -> None:
        self._connection = connection
        watch = spawn(SilenceWatch(self._settings, connection, self._use).run())
        watch.add_done_callback(self._watches.discard)
        self._watches.add(watch)
