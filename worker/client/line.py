"""One connection, and the calls whose replies can only come through it, by direct reply-to."""

import asyncio
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from aiormq import Channel
from aiormq.abc import DeliveredMessage
from pamqp.commands import Basic
from yarl import URL

from ..amqp.connection import BrokerConnection, on_close
from ..amqp.errors import (
    AccessRefusedError,
    ConnectionLostError,
    FormatterError,
    QueueNotFoundError,
    TooLargeError,
    translated_errors,
)
from ..amqp.publishing import DIRECT_REPLY_TO, PERSISTENT, publish
from ..amqp.tasks import spawn
from .call import Call

# Long, because a caller may block its loop for as long as a model takes to answer.
_HEARTBEAT_SECONDS = 60
# So a dead network is noticed in another way: no request is confirmed for this long.
_SILENCE_SECONDS = 15
# aiormq walks all unconfirmed messages at each confirm, so thousands would take quadratic time.
_MAX_UNCONFIRMED = 256


class NotConfirmedError(ConnectionLostError):
    """The connection ended before the broker had confirmed the request."""


@dataclass(slots=True, repr=False)
class _Waiting:
    answer: asyncio.Future[bytes | Exception]
    is_publishing: bool = False
    is_confirmed: bool = False


class Line:
    def __init__(self, broker: BrokerConnection, channel: Channel, queue: str) -> None:
        self.broker = broker
        self.failure: FormatterError | None = None
        self._channel = channel
        self._queue = queue
        self._waiting: dict[str | None, _Waiting] = {}
        self._places = asyncio.Semaphore(_MAX_UNCONFIRMED)
        self._silent_since: float | None = None
        self._guard = spawn(self._abort_if_the_loop_ends())
        on_close(channel, self._fail)

    @classmethod
    async def open(cls, urls: Sequence[URL], queue: str) -> Self:
        broker = await BrokerConnection.open(urls, "client", _HEARTBEAT_SECONDS)
        try:
            with translated_errors():
                line = cls(broker, await broker.channel(), queue)
                await line._channel.basic_consume(DIRECT_REPLY_TO, line._on_reply, no_ack=True)
        except BaseException:
            await broker.close()
            raise
        return line

    async def close(self) -> None:
        is_healthy = self.failure is None or isinstance(self.failure, TooLargeError)
        self._fail(ConnectionLostError("the client was closed"))
        await self.broker.close(politely=is_healthy)
        self._guard.cancel()

    async def is_working(self) -> bool:
        if self._silent_since and time.monotonic() - self._silent_since > _SILENCE_SECONDS:
            if await self.broker.is_blocked():
                self._silent_since = time.monotonic()
            else:
                self._fail(ConnectionLostError("the broker went silent"))
        return self.failure is None

    async def call(self, call: Call) -> bytes:
        waiting = _Waiting(asyncio.get_running_loop().create_future())
        self._waiting[call.correlation_id] = waiting
        sending = spawn(self._send(call, waiting))
        try:
            result = await waiting.answer
        finally:
            del self._waiting[call.correlation_id]
            if not waiting.is_publishing:
                sending.cancel()
        if isinstance(result, bytes):
            return result
        raise result

    async def _send(self, call: Call, waiting: _Waiting) -> None:
        properties = Basic.Properties(
            content_type="application/json",
            delivery_mode=PERSISTENT,
            correlation_id=call.correlation_id,
            message_id=call.correlation_id,
            reply_to=DIRECT_REPLY_TO,
            expiration=str(math.ceil(call.timeout * 1000)),
            headers=call.headers or None,
        )
        try:
            async with self._places:
                await (
                    self.broker.unblocked()
                )  # or bodies would pile up for as long as an alarm lasts
                # From here on, never cancelled: aiormq's channel dies if the message is returned.
                waiting.is_publishing = True
                self._silent_since = self._silent_since or time.monotonic()
                try:
                    with translated_errors():
                        await publish(self._channel, self._queue, call.body, properties)
                finally:
                    self._silent_since = None
            waiting.is_confirmed = True
        except QueueNotFoundError as error:
            _settle(waiting, QueueNotFoundError(f"{error}; a worker declares it when it starts"))
        except (ConnectionLostError, TooLargeError) as error:
            self._fail(error)
        except Exception as error:
            _settle(waiting, error)

    async def _on_reply(self, reply: DeliveredMessage) -> None:
        # A late or second reply finds nobody waiting, and is dropped.
        if waiting := self._waiting.get(reply.header.properties.correlation_id):
            _settle(waiting, reply.body)

    def _fail(self, cause: FormatterError) -> None:
        cause = self.failure = self.failure or cause
        for waiting in self._waiting.values():
            if isinstance(cause, TooLargeError):
                _settle(waiting, TooLargeError(cause.limit))
            elif waiting.is_confirmed or isinstance(cause, AccessRefusedError):
                _settle(waiting, type(cause)(*cause.args))
            else:
                _settle(waiting, NotConfirmedError(*cause.args))

    async def _abort_if_the_loop_ends(self) -> None:
        """asyncio.run waits for aiormq's tasks, which would wait for a blocked broker."""
        try:
            await self._channel.closing
        except asyncio.CancelledError:
            if self.failure is None and await self.broker.is_blocked():
                self.broker.abort()
            raise


def _settle(waiting: _Waiting, result: bytes | Exception) -> None:
    if not waiting.answer.done():
        waiting.answer.set_result(result)
