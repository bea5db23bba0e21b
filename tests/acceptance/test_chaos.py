"""Small runs of the chaos benchmark, each on a broker of its own."""

import sys
from subprocess import PIPE, STDOUT, Popen

import pytest

CHAOS = [sys.executable, "-m", "benchmarks", "chaos", "--nodes=1", "--requests=12000"]


@pytest.mark.chaos
@pytest.mark.timeout(600)
@pytest.mark.parametrize(
    ("options", "expected"), [([], "0 lost, 0 wrong"), (["--rolling"], "0 wrong, 0 duplicated")]
)
def test_a_small_chaos_run(options, expected):
    with Popen([*CHAOS, *options], stdout=PIPE, stderr=STDOUT, text=True) as run:
        try:
            output, _ = run.communicate()
        finally:
            run.terminate()  # a kill would leave its broker and workers running
    assert run.returncode == 0, output
    assert expected in output
    assert "worker SIGTERM" in output
