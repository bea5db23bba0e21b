"""Acknowledge finished deliveries in as few frames as is safe."""

import asyncio

from aiormq import Channel


class Acks:
    def __init__(self, channel: Channel) -> None:
        self.settled = 0
        self.open_sizes: dict[int, int] = {}  # each body's bytes by its tag, in delivery order
        self._channel = channel
        self._finished: list[int] = []
        self._wake = asyncio.Event()
        self._draining = False

    def __len__(self) -> int:
        return len(self.open_sizes)

    def open(self, tag: int, size: int = 0) -> None:
        self.open_sizes[tag] = size

    def finish(self, tag: int) -> None:
        del self.open_sizes[tag]
        self._finished.append(tag)
        self._wake.set()

    def drain(self) -> None:
        """No delivery will follow: let `run` return once the last is acknowledged."""
        self._draining = True
        self._wake.set()

    async def run(self) -> None:
        while not self._draining or self.open_sizes or self._finished:
            await self._wake.wait()
            self._wake.clear()
            finished, self._finished = self._finished, []
            self.settled += len(finished)
            # One frame acknowledges everything older than the oldest open delivery. Newer ones get
            # a frame each, or one slow reply would keep the whole prefetch window occupied.
            gap = next(iter(self.open_sizes), None)
            if run := [tag for tag in finished if gap is None or tag < gap]:
                await self._channel.basic_ack(max(run), multiple=True, wait=False)
            for tag in finished:
                if gap is not None and tag > gap:
                    await self._channel.basic_ack(tag, wait=False)
