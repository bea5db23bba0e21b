import pytest

from ibex_formatter.service.pace import Pace


def places_after(*requests, pace=None):
    pace = pace or Pace(64)
    for seconds, expiration in requests:
        pace.record(seconds, expiration)
        pace.update()
    return pace.places


@pytest.mark.parametrize(
    ("seconds", "expiration", "places"),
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
def test_a_window_takes_a_tenth_of_the_callers_timeout(seconds, expiration, places):
    assert places_after((seconds, expiration)) == places


def test_it_narrows_when_requests_turn_slow_and_widens_again():
    pace = Pace(64)
    assert places_after(*[(0.001, "4000")] * 1000, *[(0.2, "4000")] * 16, pace=pace) <= 4
    assert places_after(*[(0.001, "4000")] * 100, pace=pace) == 64


def test_requests_that_vary_a_little_leave_the_window_as_it_is():
    pace = Pace(64)
    first = places_after((0.03, "4000"), pace=pace)
    assert {places_after((s, "4000"), pace=pace) for s in [0.02, 0.04] * 50} == {first}
