"""Find out whether we can publish, without publishing anything.

RabbitMQ checks write permission, and reports an alarm, only to a connection that publishes. A
message in a transaction that is rolled back counts as that, yet reaches no queue and no statistic.
"""

import asyncio
from typing import Self

from aiormq import Channel
from aiormq.exceptions import ChannelAccessRefused

from worker.broker.errors import AccessRefusedError, translate
from worker.broker.link import Link

_INTERVAL_SECONDS = 1


class PublishProbe:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    @classmethod
    async def open(cls, link: Link) -> Self:
        channel = await link.channel(confirms=False)
        await channel.tx_select()
        return cls(channel)

    async def check(self) -> None:
        """Raise if we may not publish. During an alarm, wait until it clears."""
        try:
            await self._channel.basic_publish(b"probe", wait=False)
            await self._channel.tx_rollback()
        except ChannelAccessRefused as error:
            cause = f"no write permission for replies: {translate(error)}"
            raise AccessRefusedError(cause) from None

    async def keep_checking(self) -> None:
        while True:
            await asyncio.sleep(_INTERVAL_SECONDS)
            await self.check()
