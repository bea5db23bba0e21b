import subprocess
import sys
from contextlib import ExitStack

import pytest

COMMAND = [sys.executable, "-m", "benchmarks", "chaos", "--nodes=1", "--requests=12000"]
OPTIONS = {"every fault": [], "rolling restarts": ["--rolling"]}


@pytest.fixture(scope="module")
def runs():
    """Start both at once: each has a broker of its own, and the first spends long waiting."""
    with ExitStack() as stack:
        started = {}
        for name, options in OPTIONS.items():
            run = subprocess.Popen(
                [*COMMAND, *options], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
            )
            started[name] = stack.enter_context(run)
            stack.callback(run.terminate)
        yield started


@pytest.mark.parametrize(
    ("name", "expected"),
    [("every fault", "0 lost, 0 wrong"), ("rolling restarts", "0 wrong, 0 duplicated")],
)
@pytest.mark.timeout(600)
def test_a_small_chaos_run(runs, name, expected):
    output, _ = runs[name].communicate()
    assert runs[name].returncode == 0, output
    assert expected in output
    assert "worker SIGTERM" in output
