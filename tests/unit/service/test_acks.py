import asyncio
import random

import pytest

from ibex_formatter.service.acks import Acks


class Frames(list):
    """Records each ack as (tag, multiple)."""

    async def basic_ack(self, tag, multiple=False, wait=True):
        self.append((tag, multiple))


@pytest.fixture
async def window():
    """Six open deliveries, and a function that finishes some and returns the frames sent."""
    frames = Frames()
    acks = Acks(frames)
    for tag in range(1, 7):
        acks.open(tag)
    running = asyncio.create_task(acks.run())

    async def finish(*tags):
        frames.clear()
        for tag in tags:
            acks.finish(tag)
        await asyncio.sleep(0)
        return frames

    yield acks, running, finish
    running.cancel()


async def test_the_oldest_share_a_frame_and_those_past_a_gap_go_singly(window):
    acks, _, finish = window
    assert await finish(2, 1, 5, 4) == [(2, True), (5, False), (4, False)]
    assert (acks.settled, len(acks)) == (4, 2)
    assert await finish(6, 3) == [(6, True)]


async def test_a_drain_ends_only_after_the_last_ack(window):
    acks, running, finish = window
    acks.drain()
    await finish(1, 2, 3, 4, 5)
    assert not running.done()
    assert await finish(6) == [(6, True)]
    assert running.done()


@pytest.mark.parametrize("seed", range(20))
async def test_in_any_order_exactly_the_finished_are_acknowledged_and_each_once(window, seed):
    _, _, finish = window
    unfinished, unacknowledged = random.Random(seed).sample(range(1, 7), 6), set(range(1, 7))
    while unfinished:
        batch, unfinished = unfinished[: seed % 3 + 1], unfinished[seed % 3 + 1 :]
        for tag, multiple in await finish(*batch):
            unacknowledged.remove(tag)  # the broker closes the channel on an unknown tag
            unacknowledged -= set(range(tag if multiple else 0))
        assert unacknowledged == set(unfinished)
