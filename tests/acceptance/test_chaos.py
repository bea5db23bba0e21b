import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("options", "expected"), [([], "0 lost, 0 wrong"), (["--rolling"], "0 wrong, 0 duplicated")]
)
@pytest.mark.timeout(600)
def test_a_small_chaos_run(options, expected):
    command = [sys.executable, "-m", "benchmarks", "chaos", "--nodes=1", "--requests=12000"]
    done = subprocess.run([*command, *options], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert expected in done.stdout
    assert "worker SIGTERM" in done.stdout
