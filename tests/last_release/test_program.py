import subprocess
import sys
from pathlib import Path

from harness.process import environment

HERE = Path(__file__).parent


def test_a_program_prints_what_it_did_on_the_last_release(served):
    command = [sys.executable, HERE / "program.py"]
    printed = subprocess.check_output(command, env=environment(served.settings))
    assert printed.decode() == (HERE / "program_output.txt").read_text(encoding="utf-8")
