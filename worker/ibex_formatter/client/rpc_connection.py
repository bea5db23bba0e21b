"""Publish requests on one connection, and match each reply to the call that waits for it.

Replies come by direct reply-to, so they can only arrive on the connection that sent the request.
"""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from aiormq import Channel
from aiormq.abc import DeliveredMessage
from pamqp.commands import Basic
from yarl import URL

from ..amqp.connection import BrokerConnection, address, on_close
from ..amqp.errors import SILENT_NODE, TooLargeError, translated_errors
from ..amqp.publishing import DIRECT_REPLY_TO, PERSISTENT, SENT_AT, oldest_unconfirmed, publish
from ..amqp.tasks import spawn
from ..errors import (
    AccessRefusedError,
    ConnectionLostError,
    FormatterError,
    QueueFullError,
    QueueNotFoundError,
)
from .rpc_request import RpcRequest

# Long, because a caller may block its loop for as long as a model takes to answer.
_HEARTBEAT_SECONDS = 60
# A quorum queue that has refused a channel may go on refusing it when others are accepted again.
_REFUSAL_SECONDS = 2
# aiormq walks all unconfirmed messages at each confirm, so thousands would take quadratic time.
_MAX_UNCONFIRMED = 256

_IF_WORKERS_ARE_IDLE = (
    "if workers are idle, it may be full of expired requests that its full dead-letter queue"
    " cannot take: `ibex-formatter dlq purge --yes --reason expired` makes room"
)


class SendAgainError(ConnectionLostError):
    """The connection ended with the request unconfirmed, or there is another node to ask."""


@dataclass(slots=True, repr=False)
class _PendingCall:
    request: RpcRequest
    reply: asyncio.Future[bytes | Exception]
    is_publishing: bool = False
    is_confirmed: bool = False


class RpcConnection:
    def __init__(self, broker: BrokerConnection, channel: Channel, queue: str, nodes: int) -> None:
        self.broker = broker
        self.nodes = nodes
        self.failure: FormatterError | None = None
        self.silent_seconds = 0  # how long the oldest unconfirmed request has waited
        self._channel = channel
        self._queue = queue
        self._pending: dict[str | None, _PendingCall] = {}
        self._publish_slots = asyncio.Semaphore(_MAX_UNCONFIRMED)
        self._refused_at: float | None = None
        self._loop_watcher = spawn(self._abort_if_the_loop_ends())
        on_close(channel, self.fail)

    @classmethod
    async def open(cls, urls: Sequence[URL], queue: str, nodes: int) -> Self:
        broker = await BrokerConnection.open(urls, "client", _HEARTBEAT_SECONDS)
        try:
            broker.transport.limit_kernel_backlog()
            with translated_errors():
                channel = await broker.channel()
                connection = cls(broker, channel, queue, nodes)
                await channel.basic_consume(DIRECT_REPLY_TO, connection._on_reply, no_ack=True)
        except BaseException:
            await broker.close()
            raise
        return connection

    async def close(self) -> None:
        is_healthy = self.failure is None or isinstance(self.failure, TooLargeError)
        self.fail(ConnectionLostError("the client was closed"))
        await self.broker.close(politely=is_healthy)
        self._loop_watcher.cancel()

    def is_working(self) -> bool:
        is_refused = self._refused_at and time.monotonic() - self._refused_at > _REFUSAL_SECONDS
        if is_refused and not any(pending.is_confirmed for pending in self._pending.values()):
            self.fail(ConnectionLostError(f"{self._queue} kept refusing this connection"))
        return self.failure is None

    def hold_up(self) -> str | None:
        """Why calls wait, if the node has stopped confirming them."""
        silence = f"the node at {address(self.broker.url)} has not confirmed a request"
        return f"{silence}: {SILENT_NODE}" if self.silent_seconds else None

    def oldest_unconfirmed(self) -> int | None:
        return oldest_unconfirmed(self._channel)

    def unconfirmed_request(self) -> RpcRequest | None:
        """The oldest whose caller still waits."""
        return next(
            (call.request for call in self._pending.values() if not call.is_confirmed), None
        )

    async def send(self, request: RpcRequest) -> bytes:
        pending = _PendingCall(request, asyncio.get_running_loop().create_future())
        self._pending[request.correlation_id] = pending
        publishing = spawn(self._publish_in_turn(pending))
        try:
            result = await pending.reply
        finally:
            del self._pending[request.correlation_id]
            if not pending.is_publishing:
                publishing.cancel()
        if isinstance(result, bytes):
            return result
        raise result

    async def publish(self, request: RpcRequest) -> None:
        """Return once it is confirmed."""
        with translated_errors():
            await publish(self._channel, self._queue, request.body, _properties(request))

    async def _publish_in_turn(self, pending: _PendingCall) -> None:
        try:
            async with self._publish_slots:
                # Wait out an alarm here, or the bodies would pile up in aiormq's write queue.
                await self.broker.unblocked()
                # Forbid cancelling: aiormq's channel dies if a cancelled publish is then returned.
                pending.is_publishing = True
                await self.publish(pending.request)
            pending.is_confirmed, self._refused_at = True, None
        except QueueNotFoundError as error:
            _settle(pending, QueueNotFoundError(f"{error}; a worker declares it when it starts"))
        except QueueFullError as error:
            self._refused_at = self._refused_at or time.monotonic()
            _settle(pending, QueueFullError(f"{error}; {_IF_WORKERS_ARE_IDLE}"))
        except (ConnectionLostError, TooLargeError) as error:
            self.fail(error)
        except Exception as error:
            _settle(pending, error)

    async def _on_reply(self, reply: DeliveredMessage) -> None:
        # A late or second reply finds no pending call, and is dropped.
        if pending := self._pending.get(reply.header.properties.correlation_id):
            _settle(pending, reply.body)

    def fail(self, cause: FormatterError) -> None:
        cause = self.failure = self.failure or cause
        for pending in self._pending.values():
            if isinstance(cause, TooLargeError):
                _settle(pending, TooLargeError(cause.limit))
            elif isinstance(cause, AccessRefusedError) or (
                pending.is_confirmed and self.nodes == 1
            ):
                _settle(pending, type(cause)(*cause.args))
            else:
                _settle(pending, SendAgainError(*cause.args))

    async def _abort_if_the_loop_ends(self) -> None:
        """Drop a blocked connection at exit, or asyncio.run would hang on aiormq's tasks."""
        try:
            await self._channel.closing
        except asyncio.CancelledError:
            if self.failure is None and await self.broker.is_blocked():
                self.broker.abort()
            raise


def _properties(request: RpcRequest) -> Basic.Properties:
    """Call this just before publishing, since the expiration and the time count from now."""
    return Basic.Properties(
        content_type="application/json",
        delivery_mode=PERSISTENT,
        correlation_id=request.correlation_id,
        message_id=request.correlation_id,
        reply_to=DIRECT_REPLY_TO,
        app_id=request.app_id,
        expiration=str(request.expiration_ms()),
        headers=request.headers | {SENT_AT: int(time.time() * 1000)},
    )


def _settle(pending: _PendingCall, result: bytes | Exception) -> None:
    if not pending.reply.done():
        pending.reply.set_result(result)
