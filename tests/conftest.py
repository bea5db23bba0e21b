import compileall
import logging
import signal
from contextlib import ExitStack
from subprocess import PIPE, STDOUT, Popen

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

_BROKER_USED = pytest.StashKey[str]()


def pytest_configure(config):
    config.addinivalue_line(
        "markers", "background(command): start it before the first test, and run this test last"
    )


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.get_closest_marker("background") is not None)


def pytest_sessionstart(session):
    # Under PYTHONDONTWRITEBYTECODE, each of the hundreds of processes would compile it afresh.
    compileall.compile_dir(session.config.rootpath / "worker", quiet=1)


@pytest.fixture(scope="session", autouse=True)
def _background_processes(request):
    with ExitStack() as stack:
        started = {}
        for item in request.session.items:
            if marker := item.get_closest_marker("background"):
                process = Popen(marker.args[0], stdout=PIPE, stderr=STDOUT, text=True)
                started[item] = stack.enter_context(process)
                stack.callback(process.terminate)
        yield started


@pytest.fixture
def background_process(request, _background_processes):
    """The process that was started for this test's `background` marker."""
    return _background_processes[request.node]


@pytest.fixture(scope="session")
def authority():
    return trustme.CA()


@pytest.fixture(scope="session")
def broker(authority, pytestconfig):
    server = authority.issue_cert("127.0.0.1")
    tls = {
        "cacertfile": authority.cert_pem.bytes(),
        "certfile": server.cert_chain_pems[0].bytes(),
        "keyfile": server.private_key_pem.bytes(),
    }
    with running_broker(tls=tls) as running:
        pytestconfig.stash[_BROKER_USED] = str(running)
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


def pytest_terminal_summary(terminalreporter, config):
    if used := config.stash.get(_BROKER_USED, None):
        terminalreporter.write_line(f"Broker: {used}")
