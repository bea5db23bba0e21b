"""What we rely on inside aiormq, which a new version of it could change."""

from worker.amqp.link import Link
from worker.config import parse_urls


async def test_the_frame_queues_are_unbounded(broker):
    async with await Link.open(parse_urls(broker.url), "test") as link:
        channel = await link.channel()
        assert (channel.write_queue.maxsize, channel.frames.maxsize) == (0, 0)
