"""The clients inside other people's programs: on greenlets, at exit, and in their logs."""

import asyncio
import logging
import subprocess
import sys

import pytest

from harness.process import environment
from ibex_formatter.client import ConnectionLostError, FormatterClient
from tests.support.stage import request


def run(source, settings, *arguments):
    """What the program printed. It must end well, with nothing on standard error."""
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", source, *arguments]
    done = subprocess.run(
        command, env=environment(settings), capture_output=True, text=True, timeout=60
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.fixture(params=["a host name", "TLS"])
def slow_to_connect(request, served, authority, url_for):
    """Settings with which connecting has a blocking step: a lookup, or reading certificates."""
    by_name = served.broker.url.replace("127.0.0.1", "localhost")
    url = url_for(authority, authority) if request.param == "TLS" else by_name
    return served.settings | {"amqp_url": url}


ON_GREENLETS = """
from gevent import monkey; monkey.patch_all()
import asyncio, os, sys, gevent
from ibex_formatter.client import BlockingFormatterClient

client = BlockingFormatterClient(timeout=20)
def is_answered(name, client=client):
    return client.format({"tools": [str(name)]}).assembled_context == str(name)
"""


def test_under_gevent_no_other_greenlet_ever_sees_the_clients_loop(slow_to_connect):
    program = """
import greenlet
seen = set()
# Django refuses a query whenever asyncio reports a running loop.
greenlet.settrace(lambda *_: seen.add((asyncio._get_running_loop(), *sys.get_asyncgen_hooks())))
second = BlockingFormatterClient(timeout=20)
calls = [gevent.spawn(is_answered, n, own) for n in range(50) for own in (client, second)]
print(all(call.get() for call in calls))
client.close()
print(is_answered("again"), seen)
"""
    assert run(ON_GREENLETS + program, slow_to_connect) == "True\nTrue {(None, None, None)}\n"


def test_under_gevent_the_program_may_run_a_loop_of_its_own(served):
    program = """
async def main():
    before = asyncio.get_running_loop(), asyncio.current_task()
    return is_answered("inside") and (asyncio.get_running_loop(), asyncio.current_task()) == before
print(asyncio.run(main()), is_answered("between"), asyncio.run(main()))
"""
    assert run(ON_GREENLETS + program, served.settings) == "True True True\n"


def test_under_gevent_a_forked_child_leaves_its_parents_loop_alone(served):
    program = """
is_answered("before")
children = []
for _ in range(3):
    children.append(os.fork())
    if not children[-1]:
        sys.exit(not all(is_answered((os.getpid(), n)) for n in range(100)))
print(all(map(is_answered, range(200))), [os.waitpid(child, 0)[1] for child in children])
"""
    assert run(ON_GREENLETS + program, served.settings) == "True [0, 0, 0]\n"


def test_under_gevent_a_time_limit_ends_only_its_own_call(stage):
    program = """
for _ in range(2):
    with gevent.Timeout(0.2, False):
        client.format({})
    print(asyncio._get_running_loop())
try:
    client.format({}, timeout=5)
except Exception as error:
    print(type(error).__name__)
"""
    stage.declare_topology()
    assert run(ON_GREENLETS + program, stage.settings) == "None\nNone\nReplyTimeoutError\n"


def test_calls_from_a_thread_that_outlives_the_main_one(slow_to_connect):
    program = """
import asyncio, threading
from ibex_formatter.client import BlockingFormatterClient, FormatterClient
large = {"tools": ["x" * 100_000]}
async def ask(client):
    async with client:
        return await client.format(large)
def late():
    threading.main_thread().join()
    replies = [
        BlockingFormatterClient(timeout=20).format(large),
        asyncio.run(ask(FormatterClient(timeout=20))),
        asyncio.run(ask(FormatterClient.local())),
    ]
    print([len(reply.assembled_context) for reply in replies])
threading.Thread(target=late).start()
"""
    assert run(program, slow_to_connect) == f"{[100_000] * 3}\n"


THROUGH_AN_OUTAGE = """
import gc, logging, sys
from tests.support.proxy import Proxy
from ibex_formatter.client import BlockingFormatterClient, ConnectionLostError
if sys.argv[2] == "configured":
    logging.basicConfig(level=logging.INFO)
def fails():
    try:
        client.format({}, timeout=0.5)
    except ConnectionLostError:
        return True
proxy = Proxy(int(sys.argv[1]))
client = BlockingFormatterClient(proxy.url, timeout=20)
print(fails())
with proxy:
    proxy.listen()
    client.format({})
print(fails(), fails())
client.close()
gc.collect()
"""


@pytest.mark.parametrize("logs", ["unconfigured", "configured"])
def test_an_outage_writes_nothing_to_the_callers_standard_error(served, logs):
    printed = run(THROUGH_AN_OUTAGE, served.settings, str(served.broker.port), logs)
    assert printed == "True\nTrue True\n"


def loudest_record(caplog):
    return max(record.levelno for record in caplog.records if not record.name.startswith("pika"))


async def test_a_connection_that_the_broker_closes_is_logged_only_for_debugging(stage, caplog):
    caplog.set_level(logging.DEBUG)
    stage.declare_topology()
    async with FormatterClient(stage.broker.url, queue=stage.queue, timeout=60) as client:
        call = asyncio.create_task(client.format(request()))
        await asyncio.to_thread(stage.wait_for_depth, stage.queue, 1)
        await asyncio.to_thread(stage.broker.close_connections)
        with pytest.raises(ConnectionLostError):
            await call
    assert "CONNECTION_FORCED" in caplog.text
    assert loudest_record(caplog) == logging.DEBUG


async def test_the_programs_own_use_of_aiormq_is_still_logged(broker, caplog):
    async with FormatterClient(broker.url):
        logging.getLogger("aiormq.connection").error("the program's own connection failed")
    assert loudest_record(caplog) == logging.ERROR
