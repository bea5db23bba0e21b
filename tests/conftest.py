import compileall
import logging
import os
import signal
from pathlib import Path

import pytest
import trustme
from hypothesis import HealthCheck, settings

from harness.broker import running_broker
from tests.support.proxy import Proxy
from tests.support.stage import Stage

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A background job ignores Ctrl-C, and so would the commands that tests send it to.
signal.signal(signal.SIGINT, signal.default_int_handler)

# pika logs every attempt to reach a booting broker, which would bury a failing test's report.
logging.getLogger("pika").setLevel(logging.CRITICAL)


def pytest_xdist_auto_num_workers(config):
    """More than there are cores, since many tests only wait. Each boots a broker of its own."""
    paths = [Path(argument.partition("::")[0]) for argument in config.args]
    if all(path.is_file() for path in paths):
        return 0  # a few files are done sooner in this process, where a debugger works too
    return min(os.cpu_count() + 2, 8)


def pytest_sessionstart(session):
    # Under PYTHONDONTWRITEBYTECODE, each of the hundreds of processes would compile it afresh.
    compileall.compile_dir(session.config.rootpath / "worker", quiet=1)


@pytest.fixture(scope="session")
def authority():
    return trustme.CA()


@pytest.fixture(scope="session")
def broker(authority):
    server = authority.issue_cert("127.0.0.1")
    tls = {
        "cacertfile": authority.cert_pem.bytes(),
        "certfile": server.cert_chain_pems[0].bytes(),
        "keyfile": server.private_key_pem.bytes(),
    }
    with running_broker(tls=tls) as running:
        yield running


@pytest.fixture
def stage(broker):
    with Stage(broker) as own:
        yield own


@pytest.fixture(scope="module")
def served(broker):
    """A stage with a running worker, shared by a module's tests that only ask and read replies."""
    with Stage(broker) as shared:
        shared.worker()
        yield shared


@pytest.fixture(scope="session")
def strict_broker():
    with running_broker("max_message_size = 65536\nchannel_max = 2") as running:
        yield running


@pytest.fixture
def strict_stage(strict_broker):
    """A stage on a broker that allows only messages of 64 KiB, and two channels a connection."""
    with Stage(strict_broker) as own:
        yield own


@pytest.fixture
def url_for(broker, tmp_path):
    def url(trusted, client_issuer, host="127.0.0.1"):
        files = []
        if trusted:
            trusted.cert_pem.write_to_path(tmp_path / "cafile")
            files.append("cafile")
        if client_issuer:
            client = client_issuer.issue_cert("worker")
            client.cert_chain_pems[0].write_to_path(tmp_path / "certfile")
            client.private_key_pem.write_to_path(tmp_path / "keyfile")
            files += ["certfile", "keyfile"]
        query = "&".join(f"{name}={tmp_path / name}" for name in files)
        return f"amqps://guest:guest@{host}:{broker.tls_port}/?{query}"

    return url


@pytest.fixture
def proxy(broker):
    with Proxy(broker.port) as own:
        yield own


def pytest_runtest_call(item):
    # A report is how a process that runs tests tells the one that prints the summary.
    if used := item.funcargs.get("broker"):
        item.user_properties.append(("broker", str(used)))


def pytest_terminal_summary(terminalreporter):
    reports = terminalreporter.getreports("passed") + terminalreporter.getreports("failed")
    for used in {dict(report.user_properties).get("broker") for report in reports} - {None}:
        terminalreporter.write_line(f"Broker: {used}")
