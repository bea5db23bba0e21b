"""One stage publishes and moves on; the next reads the context from the default reply queue.

That queue has one owner, the next stage: this takes whichever reply is first in it, so run it only
against a broker of your own. With a worker running: python examples/fire_and_forget.py
"""

import asyncio
import json
import os

import aio_pika

URL = os.environ.get("IBEX_CONTEXT_FORMATTER_AMQP_URL", "amqp://guest:guest@127.0.0.1/")
QUEUE = os.environ.get("IBEX_CONTEXT_FORMATTER_QUEUE", "ibex.context.format")
REPLY_QUEUE = os.environ.get("IBEX_CONTEXT_FORMATTER_REPLY_QUEUE", "ibex.context.formatted")


async def packing_stage(channel: aio_pika.abc.AbstractChannel) -> None:
    request = {
        "recent_messages": [{"role": "user", "content": "Where is my order?"}],
        "metadata": {"conversation": 42},  # whatever the next stage needs to carry on
    }
    message = aio_pika.Message(
        json.dumps(request).encode(),
        correlation_id="conversation-42-turn-1",
        delivery_mode=aio_pika.DeliveryMode.PERSISTENT,
    )
    await channel.default_exchange.publish(message, QUEUE)


async def model_stage(channel: aio_pika.abc.AbstractChannel) -> None:
    queue = await channel.get_queue(REPLY_QUEUE)
    async with queue.iterator() as replies:
        # A reply can come twice: a real stage skips the correlation ids that it has seen.
        message = await anext(replies)
        async with message.process():
            reply = json.loads(message.body)
            print(message.correlation_id, reply.get("metadata"))
            print(reply["assembled_context"] if reply["status"] == "ok" else reply["error"])


async def main() -> None:
    async with await aio_pika.connect(URL) as connection:
        channel = await connection.channel(on_return_raises=True)
        await packing_stage(channel)
        await model_stage(channel)


asyncio.run(main())
