"""The harness installs a broker on a new machine. A stand-in for micromamba does it here."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.install import NoBrokerError, rabbitmq_scripts

# Like the real one, it refuses a half-made folder, and writes rabbitmq-server before the rest.
INSTALLER = """#!/bin/sh
PATH={path}
echo "$@" >>"$0.calls"
mkdir "$4" "$4/bin" || exit
touch "$4/bin/rabbitmq-server"
test -z "$IS_CUT_OFF" && touch "$4/bin/epmd"
"""


@pytest.fixture
def installer_calls(tmp_path, monkeypatch):
    installer = tmp_path / "micromamba"
    installer.write_text(INSTALLER.format(path=os.defpath))
    installer.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return lambda: (tmp_path / "micromamba.calls").read_text().splitlines()


def finds_a_whole_install():
    return (rabbitmq_scripts() / "epmd").exists()


def test_runs_that_start_together_share_one_whole_install(installer_calls):
    with ThreadPoolExecutor(8) as pool:
        runs = [pool.submit(finds_a_whole_install) for _ in range(8)]
    assert all(run.result() for run in runs)
    assert len(installer_calls()) == 1


def test_an_install_that_was_cut_off_is_done_again(installer_calls, monkeypatch):
    monkeypatch.setenv("IS_CUT_OFF", "yes")
    with pytest.raises(NoBrokerError, match="micromamba create"):
        rabbitmq_scripts()
    monkeypatch.delenv("IS_CUT_OFF")
    assert finds_a_whole_install()
    assert len(installer_calls()) == 2
