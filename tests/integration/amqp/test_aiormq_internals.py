"""What we rely on inside aiormq, which a new version of it could change."""

from ibex_formatter.amqp.connection import BrokerConnection
from ibex_formatter.config import parse_urls


async def test_the_frame_queues_are_unbounded(broker):
    async with await BrokerConnection.open(parse_urls(broker.url), "test") as connection:
        channel = await connection.channel()
        assert (channel.write_queue.maxsize, channel.frames.maxsize) == (0, 0)
