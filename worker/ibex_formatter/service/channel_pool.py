"""The channels that replies and dead letters are published on, within the broker's limit."""

import asyncio

from aiormq import Channel

from ..amqp.connection import BrokerConnection


class ChannelPool:
    def __init__(self, outbound: BrokerConnection, first: Channel) -> None:
        self._outbound = outbound
        self._spare: asyncio.Queue[Channel] = asyncio.Queue()
        self._spare.put_nowait(first)
        self._left_to_open = outbound.max_channels - 2  # less the first and the dry run's

    def take_spare(self) -> Channel | None:
        return None if self._spare.empty() else self._spare.get_nowait()

    async def take(self) -> Channel:
        """At the broker's limit, wait until a channel is given back."""
        if self._spare.empty() and self._left_to_open > 0:
            self._left_to_open -= 1
            return await self._outbound.channel()
        return await self._spare.get()

    def give_back(self, channel: Channel) -> None:
        if channel.is_closed:
            self._left_to_open += 1
        else:
            self._spare.put_nowait(channel)

    def is_mostly_free(self) -> bool:
        return self._left_to_open + self._spare.qsize() > self._outbound.max_channels / 2
