"""One session with the broker: connect, declare, consume, and drain when asked to stop.

Any fault ends the whole session, and the broker takes back whatever was not acknowledged.
It publishes on a second connection, since an alarm would block any acks that shared that one.
"""

import asyncio
from collections.abc import Coroutine
from typing import Any

from aiormq import Channel
from yarl import URL

from ..amqp.connection import BrokerConnection, address, current_urls, flush_acks, on_close
from ..amqp.dry_run import DryRun
from ..amqp.errors import TRANSPORT_ERRORS, translate, translated_errors
from ..amqp.tasks import cancel_all
from ..amqp.topology import prepare_queues
from ..config import Settings
from ..errors import FormatterError
from ..observe.logs import log
from ..observe.monitor import Monitor
from ..observe.redaction import describe_bug
from .acks import Acks
from .channel_pool import ChannelPool
from .consumer import Consumer
from .node_watch import NodeWatch
from .pace import Pace
from .readiness import keep_probing, report_obstacles
from .replies import Publisher
from .window import Window


class Session:
    def __init__(self, settings: Settings, monitor: Monitor) -> None:
        self._settings = settings
        self._monitor = monitor
        self._tasks: set[asyncio.Task[None]] = set()
        self._ended: asyncio.Future[BaseException | None] = asyncio.Future()
        self._stopping = asyncio.Event()
        self.url: URL | None = None  # once connected
        self.consuming = False

    def stop(self) -> None:
        self._stopping.set()

    async def run(self, after: URL | None = None) -> None:
        """Return after `stop`, once every request taken is settled. Raise if anything breaks."""
        urls = current_urls(self._settings, after)
        with translated_errors():
            async with (
                await BrokerConnection.open(urls, "consumer") as inbound,
                await BrokerConnection.open([inbound.url], "publisher") as outbound,
            ):
                self.url = inbound.url
                channel = await inbound.channel(confirms=False)
                acks = Acks(channel)
                self._monitor.metrics.in_flight.set_function(acks.__len__)
                node = NodeWatch(inbound, self._settings.queue, self._start)
                self._start(self._consume(inbound, channel, outbound, acks, node))
                self._start(report_obstacles(outbound, acks, node, self._monitor, self._report))
                self._start(self._acknowledge(channel, acks))
                try:
                    if cause := await self._ended:
                        raise cause
                finally:
                    self._report("reconnecting")
                    self._monitor.metrics.in_flight.set_function(int)
                    await cancel_all(self._tasks)

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        def end_on_failure(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            cause = translate(None) if task.cancelled() else task.exception()
            if cause and not self._ended.done():
                self._end(cause)
            elif cause and not isinstance(cause, (FormatterError, *TRANSPORT_ERRORS)):
                log.error("session.failed", **describe_bug(cause))

        task = asyncio.create_task(work)
        task.add_done_callback(end_on_failure)
        self._tasks.add(task)

    async def _consume(
        self,
        inbound: BrokerConnection,
        channel: Channel,
        outbound: BrokerConnection,
        acks: Acks,
        node: NodeWatch,
    ) -> None:
        settings = self._settings
        await prepare_queues(channel, settings)
        # Take no request until we can reply: giving one back counts against its delivery limit.
        dry_run = DryRun(outbound)
        await dry_run.check_access()
        self._start(keep_probing(dry_run))

        replies = await outbound.channel()
        channels = ChannelPool(outbound, replies)
        publisher = Publisher(settings, outbound, dry_run, channels, acks, self._start)
        self._start(publisher.watch())
        on_close(channel, self._end)
        on_close(replies, self._end)
        cancelled = FormatterError(
            f"the broker cancelled the consumer: {settings.queue} was deleted,"
            " or a request was held past the broker's consumer timeout"
        )
        channel.on_consumer_cancel_callbacks.add(lambda _: self._end(cancelled))
        monitor = self._monitor
        pace = Pace(settings.prefetch)
        consumer = Consumer(settings, monitor, channel, publisher, acks, pace, self._end)
        window = Window(
            settings, monitor, inbound, channel, acks, publisher, pace, consumer.on_delivery
        )
        self.consuming = True
        await window.open()
        self._start(window.adjust())
        self._start(node.run(window, consumer.serve))
        self._report(None)
        log.info("worker.ready", broker=address(outbound.url), queue=settings.queue)

        await self._stopping.wait()
        await window.close()
        acks.drain()

    async def _acknowledge(self, channel: Channel, acks: Acks) -> None:
        await acks.run()
        await flush_acks(channel, self._settings.queue)
        self._end(None)

    def _end(self, cause: BaseException | None) -> None:
        if not self._ended.done():
            self._ended.set_result(cause)

    def _report(self, obstacle: str | None) -> None:
        reason = obstacle or (None if self.consuming else "starting")
        self._monitor.not_ready_reason = "stopping" if self._stopping.is_set() else reason
