"""How many requests the broker may give us at once.

A request that gets a worker killed costs every request in its window one delivery. So a session
takes one request at a time for as long as it is handed those that another worker left unsettled.
A consumer's prefetch cannot be changed, so the window grows by adding a consumer.
"""

import asyncio
from contextlib import suppress

from aiormq import Channel
from aiormq.abc import ConsumerCallback, DeliveredMessage

from ..config import Settings
from ..observe.monitor import Monitor
from .acks import Acks

_PATIENCE_SECONDS = 0.05


class Window:
    def __init__(self, settings: Settings, channel: Channel, on_delivery: ConsumerCallback) -> None:
        self._settings = settings
        self._channel = channel
        self._on_delivery = on_delivery
        self._size = 0
        self._consumers: list[str] = []
        self._changing = asyncio.Lock()
        self._is_closed = False
        self._fresh_request_came = asyncio.Event()

    async def open(self) -> None:
        await self._grow(1, self._on_early_delivery)

    async def widen(self, acks: Acks, monitor: Monitor) -> None:
        while self._size < self._settings.prefetch and not self._is_closed:
            before = acks.settled, len(acks)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._fresh_request_came.wait(), _PATIENCE_SECONDS)
            if self._fresh_request_came.is_set():
                await self._grow(self._settings.prefetch - self._size, self._on_delivery)
            elif before == (acks.settled, self._size) and not monitor.being_formatted:
                # The window was full and nothing settled, yet all in it was formatted safely.
                # It only waits for confirms, which must not hold up the rest.
                await self._grow(1, self._on_early_delivery)

    async def close(self) -> None:
        """No delivery comes after this returns."""
        async with self._changing:
            self._is_closed = True
            for consumer in self._consumers:
                await self._channel.basic_cancel(consumer)

    async def _on_early_delivery(self, message: DeliveredMessage) -> None:
        # Only quorum queues count deliveries, and a classic queue's restart marks its whole backlog
        # as redelivered.
        headers = message.header.properties.headers or {}
        if not (message.redelivered and "x-delivery-count" in headers):
            self._fresh_request_came.set()
        await self._on_delivery(message)

    async def _grow(self, by: int, callback: ConsumerCallback) -> None:
        async with self._changing:
            if not self._is_closed:
                self._size += by
                self._consumers.append(name := f"formatter-{len(self._consumers) + 1}")
                await self._channel.basic_qos(prefetch_count=by)
                await self._channel.basic_consume(self._settings.queue, callback, consumer_tag=name)
