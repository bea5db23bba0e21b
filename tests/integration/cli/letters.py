"""Put letters in a stage's dead queue, and run dlq commands on them."""

import json
import time
from contextlib import contextmanager

from harness.process import environment
from harness.warm import WarmProcess
from tests.support.faults import patched
from tests.support.stage import request


def plant(stage, names, age=0, reason="reply_rejected", body=None, headers=None):
    """Letters as a worker writes them, this many seconds ago."""
    ours = {"x-ibex-reason": reason, "x-ibex-dead-at": int(time.time() - age), "mine": "kept"}
    for name in names:
        stage.send(
            body or request(), queue=stage.dead, correlation_id=name, headers=ours | (headers or {})
        )


def under_a_delivery_limit(stage, count):
    stage.declare_topology()
    stage.policy(stage.dead, **{"delivery-limit": 2})
    plant(stage, names := list(map(str, range(count))))
    return names


def listed(stage, *options):
    done = stage.command("dlq", "list", "--json", *options)
    assert (done.returncode, done.stderr) == (0, b"")
    return [json.loads(line) for line in done.stdout.splitlines()]


def ids(stage, *options):
    return [letter["correlation_id"] for letter in listed(stage, *options)]


@contextmanager
def started(stage, source, *arguments, **settings):
    """A dlq command, with `source` run in its process first."""
    command = [*patched(source)[:-1], "dlq", *arguments]
    with WarmProcess(command, environment(stage.settings | settings)) as process:
        yield process
        process.wait(60)


@contextmanager
def paused(stage, *arguments, at, module="borrowing", **settings):
    """A dlq command that waits before its publish number `at`, until its input is closed."""
    source = f"""
import asyncio, itertools, sys
from ibex_formatter.dead_letters import {module} as module
real, count, resumed = module.publish, itertools.count(), asyncio.Event()
def resume():
    asyncio.get_running_loop().remove_reader(0)
    resumed.set()
async def publish(*arguments):
    if (number := next(count)) == {at}:
        asyncio.get_running_loop().add_reader(0, resume)
        print("paused", file=sys.stderr, flush=True)
    if number >= {at}:
        await resumed.wait()
    await real(*arguments)
module.publish = publish
"""
    with started(stage, source, *arguments, **settings) as process:
        assert process.stderr.readline() == b"paused\n"
        yield process
        process.stdin.close()
