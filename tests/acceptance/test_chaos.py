"""Each run has a broker of its own and spends long waiting, so it goes on beside other tests."""

import sys

import pytest


def chaos(*options):
    command = [sys.executable, "-m", "benchmarks", "chaos", "--nodes=1", "--requests=12000"]
    return pytest.mark.background([*command, *options])


@pytest.mark.parametrize(
    "expected",
    [
        pytest.param("0 lost, 0 wrong", marks=chaos()),
        pytest.param("0 wrong, 0 duplicated", marks=chaos("--rolling")),
    ],
)
@pytest.mark.timeout(600)
def test_a_small_chaos_run(background_process, expected):
    output, _ = background_process.communicate()
    assert background_process.returncode == 0, output
    assert expected in output
    assert "worker SIGTERM" in output
