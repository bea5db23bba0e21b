import asyncio
import threading
import time
from functools import partial
from types import SimpleNamespace

import pytest

from ibex_formatter.service import large_requests
from ibex_formatter.service.large_requests import LargeRequests
from ibex_formatter.service.pace import Pace


@pytest.fixture
def order_of(monkeypatch):
    """In which order requests are formatted, given each one's seconds in hand and expiration."""
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now, sleep=time.sleep)
    monkeypatch.setattr(large_requests, "time", clock)

    async def run(*requests, prefetch=64):
        thread = LargeRequests(Pace(prefetch))
        order, started, all_came = [], threading.Event(), threading.Event()
        jobs = [thread.run(lambda: started.set() or all_came.wait(), None)]
        started.wait()
        for number, (seconds_held, expiration) in enumerate(requests):
            clock.now = -seconds_held
            jobs.append(thread.run(partial(order.append, number), expiration))
        clock.now = 0
        all_came.set()
        await asyncio.gather(*jobs)
        return order

    return run


@pytest.mark.parametrize("expiration", [None, "8000"])
async def test_requests_that_are_in_time_keep_their_order(order_of, expiration):
    assert await order_of((7, expiration), (3, expiration), (0, expiration)) == [0, 1, 2]


async def test_the_most_urgent_goes_first_and_the_overdue_last(order_of):
    requests = [(10, "8000"), (9, "8000"), (5, None), (4, "60000"), (3, "8000")]
    assert await order_of(*requests) == [4, 3, 2, 1, 0]


async def test_under_overload_only_those_that_just_came_are_in_time(order_of):
    requests = [(3, "8000"), (2, "8000"), (0.5, "8000"), (0, "8000")]
    assert await order_of(*requests, prefetch=4) == [2, 3, 0, 1]


async def test_none_is_held_until_the_brokers_consumer_timeout(order_of):
    assert await order_of((601, "8000"), (0, "8000")) == [0, 1]


async def test_an_exception_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        await LargeRequests(Pace(64)).run(lambda: 1 / 0, None)
