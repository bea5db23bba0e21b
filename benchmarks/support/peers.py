"""The workers we compare against, as their own tutorials would have them written.

Both call our handler and our log set-up, so the formatting work is the same to the byte. Both take
our prefetch, publish persistent replies with confirms, and log and acknowledge after the confirm.
Neither keeps metrics.
"""

import asyncio
import sys
import time

import aio_pika
import uvloop

from ibex_formatter import config
from ibex_formatter.handler import Handler, Outcome
from ibex_formatter.observe.logs import configure_logging, log

settings = config.load(config.Settings)
handler = Handler.from_settings(settings)


def log_reply(body: bytes, correlation_id: str | None, outcome: Outcome, started: float) -> None:
    log.info(
        "request.formatted",
        correlation_id=correlation_id,
        request_bytes=len(body),
        duration_ms=round((time.perf_counter() - started) * 1000, 3),
        reply_bytes=len(outcome.body),
        nonce_length=len(outcome.nonce),
        memories_included=outcome.memories_included,
    )


async def obvious() -> None:
    connection = await aio_pika.connect_robust(settings.urls[0])
    channel = await connection.channel()
    await channel.set_qos(prefetch_count=settings.prefetch)

    async def on_message(message: aio_pika.abc.AbstractIncomingMessage) -> None:
        async with message.process():
            started = time.perf_counter()
            outcome = handler.handle(message.body)
            reply = aio_pika.Message(
                outcome.body,
                correlation_id=message.correlation_id,
                content_type="application/json",
                delivery_mode=aio_pika.DeliveryMode.PERSISTENT,
            )
            await channel.default_exchange.publish(reply, message.reply_to or settings.reply_queue)
            log_reply(message.body, message.correlation_id, outcome, started)

    await (await channel.get_queue(settings.queue)).consume(on_message)
    log.info("worker.ready")
    await asyncio.Future()


async def faststream() -> None:
    from faststream.rabbit import Channel, RabbitBroker, RabbitMessage, RabbitQueue

    broker = RabbitBroker(
        str(settings.urls[0]),
        logger=None,
        default_channel=Channel(prefetch_count=settings.prefetch),
    )

    async def undecoded(message: RabbitMessage) -> bytes:
        return message.body  # or the JSON would be parsed twice

    @broker.subscriber(RabbitQueue(settings.queue, declare=False), decoder=undecoded, no_reply=True)
    async def on_message(message: RabbitMessage) -> None:
        started = time.perf_counter()
        outcome = handler.handle(message.body)
        await broker.publish(
            outcome.body,
            routing_key=message.reply_to or settings.reply_queue,
            correlation_id=message.correlation_id,
            content_type="application/json",
            persist=True,
        )
        log_reply(message.body, message.correlation_id, outcome, started)

    await broker.start()
    log.info("worker.ready")
    await asyncio.Future()


if __name__ == "__main__":
    configure_logging("info")
    # FastStream's own command runs on uvloop where it is installed.
    uvloop.run(faststream()) if sys.argv[1] == "faststream" else asyncio.run(obvious())
