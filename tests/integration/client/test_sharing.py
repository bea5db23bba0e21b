"""One client, used from other threads, loops and processes."""

import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.process import environment
from ibex_formatter.client import (
    BlockingFormatterClient,
    ConnectionLostError,
    FormatterClient,
    FormatterError,
)
from tests.support.stage import context, request

FORKING = """
import asyncio, os, sys
from ibex_formatter.client import BlockingFormatterClient, FormatterClient, FormatterError

def are_own(format):
    names = [f"{os.getpid()} {number}" for number in range(60)]
    return [format({"tools": [name]}).assembled_context for name in names] == names

def fork(in_child, in_parent):
    children = []
    for _ in range(3):
        children.append(os.fork())
        if not children[-1]:
            sys.exit(not in_child())
    print(in_parent(), [os.waitpid(child, 0)[1] for child in children], in_parent())
"""


def run(source, stage):
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", source]
    return subprocess.check_output(command, env=environment(stage.settings), text=True)


def test_forked_processes_each_get_their_own_replies(served):
    program = """
client = BlockingFormatterClient(timeout=60)
client.format({})
fork(lambda: are_own(client.format), lambda: are_own(client.format))
"""
    assert run(FORKING + program, served) == "True [0, 0, 0] True\n"


def test_an_async_client_opened_before_a_fork_says_so_and_still_serves_the_parent(served):
    program = """
client, loop = FormatterClient(timeout=60), asyncio.new_event_loop()
loop.run_until_complete(client.open())
async def in_child():
    try:
        await client.format({})
    except FormatterError as error:
        await client.open()
        await client.format({})
        await client.close()
        return "another process" in str(error)
format = lambda request: loop.run_until_complete(client.format(request))
fork(lambda: asyncio.run(in_child()), lambda: are_own(format))
loop.run_until_complete(client.close())
"""
    assert run(FORKING + program, served) == "True [0, 0, 0] True\n"


async def test_an_async_client_on_another_loop_raises_at_once_with_the_remedy(served):
    async with FormatterClient(served.broker.url, queue=served.queue, timeout=600) as client:
        with pytest.raises(FormatterError, match=r"another event loop.*BlockingFormatterClient"):
            await asyncio.to_thread(asyncio.run, client.format(request()))
        assert (await client.format(request())).assembled_context == context()


def test_threads_share_a_blocking_client_and_one_connection(served, proxy):
    proxy.listen()
    client = BlockingFormatterClient(proxy.url, queue=served.queue, timeout=60)
    assert proxy.connections == 0
    with client, ThreadPoolExecutor(16) as pool:
        replies = list(pool.map(client.format, map(request, range(400))))
    assert [reply.assembled_context for reply in replies] == list(map(context, range(400)))
    assert proxy.connections == 1


async def test_a_blocking_client_works_inside_a_running_loop_and_after_closing(served):
    client = BlockingFormatterClient(served.broker.url, queue=served.queue, timeout=60)
    for _ in range(2):
        assert client.format(request()).assembled_context == context()
        client.close()


def test_closing_a_blocking_client_ends_the_calls_of_other_threads(stage):
    stage.declare_topology()
    client = BlockingFormatterClient(stage.broker.url, queue=stage.queue, timeout=600)
    with ThreadPoolExecutor() as pool:
        call = pool.submit(client.format, request(), request_id="mine")
        stage.wait_for_depth(stage.queue, 1)
        client.close()
        assert isinstance(call.exception(), ConnectionLostError)
    assert stage.receive(1, stage.queue)[0].id == call.exception().correlation_id


def test_a_request_id_is_in_the_workers_log(stage):
    worker = stage.worker()
    with BlockingFormatterClient(stage.broker.url, queue=stage.queue, timeout=60) as client:
        reply = client.format(request(), request_id="turn-7")
    assert worker.wait_for("request.formatted")["correlation_id"] == reply.correlation_id
