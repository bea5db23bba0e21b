import pytest

from ibex_formatter.service.pace import Pace


def window_after(*requests, pace=None):
    pace = pace or Pace(64)
    for seconds, expiration in requests:
        pace.record(seconds, expiration)
        pace.update()
    return pace.window_size


@pytest.mark.parametrize(
    ("seconds", "expiration", "size"),
    [
        (0.001, "4000", 64),
        (0.03, "8000", 33),
        (0.03, "4000", 16),
        (0.2, "4000", 2),
        (60, "4000", 1),
        (60, None, 64),
        (0.001, "0", 64),
    ],
)
def test_a_window_takes_a_tenth_of_the_callers_timeout(seconds, expiration, size):
    assert window_after((seconds, expiration)) == size


def test_it_narrows_when_requests_turn_slow_and_widens_again():
    pace = Pace(64)
    assert window_after(*[(0.001, "4000")] * 1000, *[(0.2, "4000")] * 16, pace=pace) <= 4
    assert window_after(*[(0.001, "4000")] * 100, pace=pace) == 64


def test_requests_that_vary_a_little_leave_the_window_as_it_is():
    pace = Pace(64)
    first = window_after((0.03, "4000"), pace=pace)
    assert {window_after((s, "4000"), pace=pace) for s in [0.02, 0.04] * 50} == {first}


@pytest.mark.parametrize("others", [None, "600000"])
def test_the_most_urgent_of_mixed_requests_sets_the_window(others):
    pace = Pace(64)
    assert window_after(*[(0.2, "4000"), *[(0.2, others)] * 9] * 10, pace=pace) == 2
    assert window_after(*[(0.2, others)] * 100, pace=pace) == 64
