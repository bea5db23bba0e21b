"""One stay on the broker: connect, declare, consume, and drain when asked to stop.

Any fault ends the whole session, and the broker takes back whatever was not acknowledged.
"""

import asyncio
from collections.abc import Coroutine, Sequence
from typing import Any

from aiormq import Channel
from yarl import URL

from worker.broker.acks import Acks, flush_acks
from worker.broker.consumer import Consumer
from worker.broker.errors import FormatterError, translate, translated_errors
from worker.broker.link import Link, address, on_close
from worker.broker.probe import PublishProbe
from worker.broker.publisher import Publisher
from worker.broker.readiness import obstacles
from worker.broker.topology import prepare_queues
from worker.config import Settings
from worker.observe.logs import log
from worker.observe.monitor import Monitor


class Session:
    def __init__(self, settings: Settings, monitor: Monitor) -> None:
        self._settings = settings
        self._monitor = monitor
        self._tasks: list[asyncio.Task[None]] = []
        self._ended: asyncio.Future[BaseException | None] = asyncio.Future()
        self._stopping = asyncio.Event()
        self.connected = False
        self.consuming = False

    def stop(self) -> None:
        self._stopping.set()

    async def run(self, urls: Sequence[URL]) -> None:
        """Return after `stop`, once every request taken is settled. Raise if anything breaks."""
        with translated_errors():
            async with (
                await Link.open(urls, "consumer") as inbound,
                await Link.open([inbound.url], "publisher") as outbound,
            ):
                self.connected = True
                channel = await inbound.channel(confirms=False)
                acks = Acks(channel)
                self._monitor.metrics.in_flight.set_function(acks.__len__)
                self._start(self._consume(channel, outbound, acks))
                self._start(self._check_publishing(outbound, acks))
                self._start(self._acknowledge(channel, acks))
                try:
                    if cause := await self._ended:
                        raise cause
                finally:
                    self._report("reconnecting")
                    self._monitor.metrics.in_flight.set_function(int)
                    for task in self._tasks:
                        task.cancel()

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        def end_on_failure(task: asyncio.Task[None]) -> None:
            if cause := translate(None) if task.cancelled() else task.exception():
                self._end(cause)

        self._tasks.append(asyncio.create_task(work))
        self._tasks[-1].add_done_callback(end_on_failure)

    async def _consume(self, channel: Channel, outbound: Link, acks: Acks) -> None:
        settings = self._settings
        await prepare_queues(channel, settings)
        # No request is taken until replies can get out: giving one back uses up its deliveries.
        probe = await PublishProbe.open(outbound)
        await probe.check()
        self._start(probe.keep_checking())

        replies = await outbound.channel()
        publisher = Publisher(outbound, replies)
        on_close(channel, self._end)
        on_close(replies, self._end)
        cancelled = FormatterError(
            f"the broker cancelled the consumer: is {settings.queue} deleted?"
        )
        channel.on_consumer_cancel_callbacks.add(lambda _: self._end(cancelled))
        consumer = Consumer(settings, self._monitor, channel, publisher, acks, self._end)
        await channel.basic_qos(prefetch_count=settings.prefetch)
        self.consuming = True
        await channel.basic_consume(settings.queue, consumer.on_delivery, consumer_tag="formatter")
        self._report(None)
        log.info("worker.ready", broker=address(outbound.url), queue=settings.queue)

        await self._stopping.wait()
        await channel.basic_cancel("formatter")
        acks.drain()

    async def _acknowledge(self, channel: Channel, acks: Acks) -> None:
        await acks.run()
        await flush_acks(channel, self._settings.queue)
        self._end(None)

    def _end(self, cause: BaseException | None) -> None:
        if not self._ended.done():
            self._ended.set_result(cause)

    def _report(self, reason: str | None) -> None:
        self._monitor.not_ready_reason = "stopping" if self._stopping.is_set() else reason

    async def _check_publishing(self, outbound: Link, acks: Acks) -> None:
        """Keep readiness true to whether replies get out. Such a wait ends by itself."""
        async for problem in obstacles(outbound, acks):
            self._report(problem or (None if self.consuming else "starting"))
            if problem:
                log.warning("broker.blocked", cause=problem)
            else:
                log.info("broker.unblocked")
