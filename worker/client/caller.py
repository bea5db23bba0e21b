"""The caller's side: many requests at once on one connection, answered by direct reply-to."""

import asyncio
import logging
import math
from collections.abc import Mapping, Sequence

from aiormq import Channel
from aiormq.abc import ChannelFrame, DeliveredMessage
from pamqp.commands import Basic
from yarl import URL

from ..amqp.errors import (
    AccessRefusedError,
    ConnectionLostError,
    FormatterError,
    QueueNotFoundError,
    ReplyTimeoutError,
    translated_errors,
)
from ..amqp.link import Link, backoff, on_close
from ..amqp.publishing import DIRECT_REPLY_TO, PERSISTENT, message_ids, publish
from ..amqp.tasks import spawn

# aiormq walks all unconfirmed messages at each confirm, so thousands would take quadratic time.
_MAX_UNCONFIRMED = 256


class Caller:
    def __init__(self, urls: Sequence[URL], queue: str) -> None:
        self._urls = urls
        self._queue = queue
        self._line: _Line | None = None
        self._reconnecting: asyncio.Task[None] | None = None
        self._outage = "the connection was closed"

    async def open(self) -> None:
        for name in ("aiormq.channel", "aiormq.connection"):
            logging.getLogger(name).addFilter(_withhold_bodies)
        self._line = await _Line.open(self._urls)

    async def close(self) -> None:
        line, self._line = self._line, None
        if self._reconnecting:
            self._reconnecting.cancel()
            await asyncio.wait([self._reconnecting])
        if line:
            await line.close()

    async def call(self, body: bytes, timeout: float, headers: Mapping[str, str]) -> bytes:
        line = None
        try:
            async with asyncio.timeout(timeout):
                line = await self._working_line()
                return await line.call(self._queue, body, timeout, headers)
        except TimeoutError:
            if line is None:
                raise ConnectionLostError(self._outage) from None
            raise ReplyTimeoutError(
                f"no reply in {timeout:g} s; is a worker consuming {self._queue}?"
            ) from None

    async def _working_line(self) -> "_Line":
        while self._line and self._line.failure:
            if self._reconnecting is None or self._reconnecting.done():
                self._reconnecting = spawn(self._reconnect(self._line))
            with translated_errors():
                await asyncio.shield(self._reconnecting)
        if self._line is None:
            raise ConnectionLostError("the client is not open; use it in `async with`")
        return self._line

    async def _reconnect(self, broken: "_Line") -> None:
        await broken.close()
        for delay in backoff():
            try:
                self._line = await _Line.open(self._urls)
                return
            except AccessRefusedError:
                raise
            except ConnectionLostError as error:
                self._outage = str(error)
            await asyncio.sleep(delay)


class _Line:
    """One connection, and the calls whose replies can only come through it."""

    def __init__(self, link: Link, channel: Channel) -> None:
        self._link = link
        self._channel = channel
        self._waiting: dict[str | None, asyncio.Future[bytes | FormatterError]] = {}
        self._unconfirmed = asyncio.Semaphore(_MAX_UNCONFIRMED)
        self._ids = message_ids()
        self.failure: FormatterError | None = None
        on_close(channel, self._fail)

    @classmethod
    async def open(cls, urls: Sequence[URL]) -> "_Line":
        link = await Link.open(urls, "client")
        try:
            with translated_errors():
                line = cls(link, await link.channel())
                await line._channel.basic_consume(DIRECT_REPLY_TO, line._on_reply, no_ack=True)
        except BaseException:
            await link.close()
            raise
        return line

    async def close(self) -> None:
        self._fail(ConnectionLostError("the client was closed"))
        await self._link.close()

    async def call(
        self, queue: str, body: bytes, timeout: float, headers: Mapping[str, str]
    ) -> bytes:
        call_id = next(self._ids)
        properties = Basic.Properties(
            content_type="application/json",
            delivery_mode=PERSISTENT,
            correlation_id=call_id,
            message_id=call_id,
            reply_to=DIRECT_REPLY_TO,
            expiration=str(math.ceil(timeout * 1000)),
            headers=dict(headers) or None,
        )
        await self._unconfirmed.acquire()
        answer = self._waiting[call_id] = asyncio.get_running_loop().create_future()
        # Never cancelled: aiormq's channel dies if the broker then returns the message.
        spawn(self._send(queue, body, properties))
        try:
            result: bytes | FormatterError = await answer
        finally:
            del self._waiting[call_id]
        if isinstance(result, FormatterError):
            raise type(result)(*result.args)
        return result

    async def _send(self, queue: str, body: bytes, properties: Basic.Properties) -> None:
        try:
            failure = self.failure
            if failure is None:
                with translated_errors():
                    await publish(self._channel, queue, body, properties)
        except QueueNotFoundError as error:
            failure = QueueNotFoundError(f"{error}; a worker declares it when it starts")
        except FormatterError as error:
            failure = error
        finally:
            self._unconfirmed.release()
        if failure:
            self._settle(properties.correlation_id, failure)

    async def _on_reply(self, reply: DeliveredMessage) -> None:
        self._settle(reply.header.properties.correlation_id, reply.body)

    def _settle(self, call_id: str | None, result: bytes | FormatterError) -> None:
        """A late or second reply finds nobody waiting, and is dropped."""
        if (answer := self._waiting.get(call_id)) and not answer.done():
            answer.set_result(result)

    def _fail(self, cause: FormatterError) -> None:
        self.failure = self.failure or cause
        for call_id in self._waiting:
            self._settle(call_id, self.failure)
        self._unconfirmed.release()  # wakes the calls waiting to send, so that they fail too


def _withhold_bodies(record: logging.LogRecord) -> bool:
    """Remove the messages that aiormq logs, and leave the rest of the host's logging alone."""
    if isinstance(record.args, tuple):
        record.args = tuple(
            "<withheld>" if isinstance(argument, ChannelFrame | DeliveredMessage) else argument
            for argument in record.args
        )
    return True
