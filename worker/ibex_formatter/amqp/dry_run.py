"""Ask the broker whether it would take a message, without sending one to any queue.

RabbitMQ reveals a missing write permission, an alarm and its size limit only to a connection that
publishes. A message in a transaction that is rolled back counts as publishing, yet goes nowhere.
"""

import asyncio

from aiormq import Channel
from aiormq.exceptions import ChannelAccessRefused, ChannelPreconditionFailed

from ..errors import AccessRefusedError, FormatterError
from .connection import BrokerConnection
from .errors import ALARM, TooLargeError, translate
from .tasks import spawn

_SMALLEST_SIZE_TRIED = 2**16
_ALARM_CHECK_SECONDS = 1


class DryRun:
    def __init__(self, connection: BrokerConnection) -> None:
        self.proven_size = 0
        self._limit: int | None = None
        self._connection = connection
        self._channel: Channel | None = None
        self._one_at_a_time = asyncio.Lock()

    async def check_access(self) -> None:
        """Raise if we may not publish. During an alarm, wait until it clears."""
        async with self._one_at_a_time:
            await self._publish(size=1)

    async def check_access_now(self) -> None:
        """Raise if we may not publish, or if an alarm would make us wait."""
        checking = spawn(self.check_access())
        while not checking.done():
            if await self._connection.is_blocked():
                raise FormatterError(ALARM)
            await asyncio.wait([checking], timeout=_ALARM_CHECK_SECONDS)
        await checking

    async def check_size(self, size: int) -> None:
        """Raise `TooLargeError` if the broker would close a channel over a message this large."""
        async with self._one_at_a_time:
            if size > self.proven_size and self._limit is None:
                rounded_up = max(_SMALLEST_SIZE_TRIED, 2 ** (size - 1).bit_length())
                try:
                    await self._publish(rounded_up)
                    self.proven_size = rounded_up
                except TooLargeError as error:
                    self.proven_size = self._limit = error.limit
        if size > self.proven_size:
            raise TooLargeError(self.proven_size)

    async def _publish(self, size: int) -> None:
        if self._channel is None:
            self._channel = await self._connection.channel(confirms=False)
            await self._channel.tx_select()
        try:
            await self._channel.basic_publish(bytes(size), wait=False)
            await self._channel.tx_rollback()
        except ChannelAccessRefused as error:
            raise AccessRefusedError(f"no write permission: {translate(error)}") from None
        except ChannelPreconditionFailed as error:
            self._channel = None
            raise translate(error) from None
